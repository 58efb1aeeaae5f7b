"""Gene finding with a generalised HMM.

`model` holds the parameters, which `estimation` learns from annotated `examples`. `grammar` turns
them into the states and junctions of the segment decoder, scoring bases with `sensors` and `tilts`.
`finding` reads each `gene` off the best path.
"""
