"""Files and text of no particular subject: streams, tables, GFF3 and BED."""
