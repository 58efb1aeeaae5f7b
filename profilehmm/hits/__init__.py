"""The results of searches and of scoring: their arrays, tables, row objects and file formats."""
