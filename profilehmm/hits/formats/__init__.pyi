from .features import write_hit_bed as write_hit_bed
from .features import write_hit_gff3 as write_hit_gff3
from .hmmer import write_domtblout as write_domtblout
from .hmmer import write_tblout as write_tblout
from .residues import write_domain_fasta as write_domain_fasta
from .residues import write_pairwise as write_pairwise
from .residues import write_stacked as write_stacked
