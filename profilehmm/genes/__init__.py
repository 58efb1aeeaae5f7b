"""Gene finding with a generalised HMM, as in GENSCAN and AUGUSTUS.

See Burge and Karlin 1997, and Stanke and Waack 2003. HMMER has no counterpart.

`model` holds the parameters, which `estimation` learns from annotated `examples`. `grammar` turns
them into the states and junctions of the segment decoder, and scores bases with `sensors` and
`gc_content`. `finding` reads each `gene` off the best path. `formats` reads annotation and writes
predictions, and `results` holds them as a table.
"""
