"""Searching on a Dask cluster."""
