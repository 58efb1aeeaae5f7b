"""Fuzz one reader with atheris (`pip install atheris`). Only `InputError` may come out of it.

    python tests/fuzz/fuzz_readers.py stockholm -max_total_time=600

Options after the reader's name go to libFuzzer. To add a reader, give it a line in `READERS`.
"""

import inspect
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["profilehmm"]):
    from profilehmm.api.reading import read_alignments, sequence_blocks
    from profilehmm.errors import InputError
    from profilehmm.io.features import read_bed, read_gff3
    from profilehmm.io.records import read_records

FASTA = ">a first\nMKVL*\nEQ\n\n>b\r\n; note\n1 acd ef-.\n>\n"
A3M = "#4\t1\n>ss_pred\nCCHH\n>a\nAC-T\n>b\naAcgCG-t\n"
A2M = ">a\nAC.T\n>b\nA-gT\n"
STOCKHOLM = (
    "# STOCKHOLM 1.0\n#=GF ID x\n#=GF GA 1.0 2.0;\n#=GF NE PF1;\n#=GS a DE d\n\n"
    "a AC-\n#=GR a PP 99.\nb A.G\n#=GC RF xx.\n\na T\nb T\n#=GC RF x\n//\n"
)
CLUSTAL = "CLUSTAL W\n\na AC- 2\nb A-G 2\n  *  \n\na T\nb T\n"
PHYLIP = " 2 4\na         AC-T\nb         A-GT\n"
MSF = "PileUp\n\n MSF: 2 Type: P Check: 0 ..\n\n Name: a Len: 2 Check: 0 Weight: 1\n\n//\n\na MK\n"
FASTQ = "@a b\nACGT\n+\nIIII\n"
UNIPROT = "ID   A_B   Reviewed;   3 AA.\nAC   P1;\nDE   c\nSQ   SEQUENCE\n     MKV\n//\n"
GFF3 = "##gff-version 3\nc\ts\tgene\t1\t9\t1.5\t+\t0\tID=a%3B;Note=b,c\n##FASTA\n>c\n"
BED = 'track name=x\nchrom start end\nc\t0\t1,000\t"n"\t5\t-\n'


def sequences(path):
    yield from sequence_blocks(path, block_residues=16)
    yield from read_records(path)


# name: (a function of a path, the texts to start from)
READERS = {
    "fasta": (sequences, [FASTA, A3M]),
    "a2m": (read_alignments, [A2M, A3M, FASTA]),
    "stockholm": (read_alignments, [STOCKHOLM]),
    "clustal": (read_alignments, [CLUSTAL]),
    "biopython": (sequences, [PHYLIP, MSF, FASTQ, UNIPROT]),
    "gff3": (read_gff3, [GFF3]),
    "bed": (read_bed, [BED]),
}


def main():
    if len(sys.argv) < 2 or sys.argv[1] not in READERS:
        sys.exit(f"name a reader: {', '.join(READERS)}")
    read, seeds = READERS[sys.argv[1]]
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory(prefix="fuzz-") as folder:
        path, corpus = Path(folder, "input"), Path(folder, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(seeds):
            (corpus / str(number)).write_text(seed)

        def try_input(data):
            path.unlink(missing_ok=True)
            path.write_bytes(data)
            try:
                result = read(path)
                if inspect.isgenerator(result):
                    list(result)
            except InputError as error:
                assert "\n" not in str(error), "a message must be one line"

        atheris.Setup([sys.argv[0], str(corpus), "-timeout=10", *sys.argv[2:]], try_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
