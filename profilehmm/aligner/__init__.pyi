from .scores import filter_table as filter_table
