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
    from profilehmm import catalog
    from profilehmm.api.inputs.sequences import read_alignments, sequence_blocks
    from profilehmm.database.model_json import read_model, to_json
    from profilehmm.errors import InputError
    from profilehmm.io.features import read_bed, read_gff3
    from profilehmm.model.formats.labels import read_labels
    from profilehmm.profiles.formats.clans import read_clans
    from profilehmm.profiles.formats.hmmer import read_profiles
    from profilehmm.profiles.formats.hmmer import read_records as records
    from profilehmm.profiles.formats.hmmer.binary import binary_record
    from profilehmm.sequences.formats import fasta
    from profilehmm.sequences.formats.records import read_records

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
NEXUS = "#NEXUS\nbegin data; dimensions ntax=1 nchar=2; format datatype=dna; matrix\na A?\n; end;\n"
FASTQ = "@a b\nACGT\n+\nIIII\n"
UNIPROT = "ID   A_B   Reviewed;   3 AA.\nAC   P1;\nDE   c\nSQ   SEQUENCE\n     MKV\n//\n"
GFF3 = "##gff-version 3\nc\ts\tgene\t1\t9\t1.5\t+\t0\tID=a%3B;Note=b,c\n##FASTA\n>c\n"
BED = 'track name=x\nchrom start end\nc\t0\t1,000\t"n"\t5\t-\n'
HMMER = """HMMER3/f
NAME  x
ACC   PF1.2
LENG  2
MAXL  9
ALPH  DNA
RF    no
MM    no
CONS  yes
CS    no
MAP   yes
NSEQ  2
EFFN  1.5
CKSUM 7
GA    1.0 2.0;
STATS LOCAL MSV -4.0 0.7
STATS LOCAL VITERBI -4.0 0.7
STATS LOCAL FORWARD -1.0 0.7
HMM A C G T
 m->m m->i m->d i->m i->i d->m d->d
 COMPO 1.38629 1.38629 1.38629 1.38629
 1.38629 1.38629 1.38629 1.38629
 0.69315 1.38629 1.38629 0.69315 0.69315 0.00000 *
 1 0.00000 * * * 1 A - - -
 1.38629 1.38629 1.38629 1.38629
 0.69315 1.38629 1.38629 0.69315 0.69315 0.69315 0.69315
 2 0.69315 0.69315 * * 3 a - - -
 1.38629 1.38629 1.38629 1.38629
 0.69315 0.69315 * 0.69315 0.69315 0.00000 *
//
"""
CLANS = 'PF00001\tCL0192\tGPCR_A\t7tm_1\tA "7, TM" receptor\nPF00015\t\t\tMCPsignal\tMCP\n'
PFAM = "# STOCKHOLM 1.0\n#=GF ID a\n#=GF AC PF00478.28\n#=GF NE b\n#=GF CL CL0036\n//\n"
WIRED = """{"alphabet": ["a", "bc"], "states": ["s", "t", "u"], "silent": ["u"], "start": [1, 0, 0],
"transitions": [[0.5, 0.5, 0], [0, 0.5, 0.5], [1, 0, 0]], "emissions": {"s": [1, 0], "t": [1, 0]},
"labels": {"s": "x"}, "background": "x", "ambiguous": {"n": ["a", "bc"]},
"tied_emissions": [["s", "t"]], "null": [0.5, 0.5]}"""
LABELS = ">c\nfff??llll\n>d\nfair loaded\n"
LABELS_BED = "c\t0\t3\tfair\nc\t5\t9\tloaded\n"
CASINO = catalog.get("casino")
fasta._PIECE = 24  # so that short records come in pieces too


def sequences(path):
    yield from sequence_blocks(path, block_residues=16)
    yield from sequence_blocks(path, block_residues=16, in_pieces=True)
    yield from read_records(path)


def as_binary(text):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "seed.hmm")).write_text(text)
        return b"".join(binary_record(own.profile(), own.header) for own in records(path))


def labels(path):
    """The suffix decides how labels are read, so the input is tried under each."""
    for suffix in (".labels", ".bed", ".gff3"):
        path = path.replace(path.with_suffix(suffix))
        try:
            read_labels(path, CASINO.labels, ["c", "d"], [9, 2])
        except InputError as error:
            assert_one_line(error)


def assert_one_line(error):
    assert "\n" not in str(error), "a message must be one line"


# name: (a function of a path, the texts to start from)
READERS = {
    "fasta": (sequences, [FASTA, A3M]),
    "a2m": (read_alignments, [A2M, A3M, FASTA]),
    "stockholm": (read_alignments, [STOCKHOLM]),
    "nexus": (read_alignments, [NEXUS]),
    "clustal": (read_alignments, [CLUSTAL]),
    "biopython": (sequences, [PHYLIP, MSF, FASTQ, UNIPROT]),
    "gff3": (read_gff3, [GFF3]),
    "bed": (read_bed, [BED]),
    "hmm": (read_profiles, [HMMER]),
    "h3m": (read_profiles, [as_binary(HMMER * 2)]),
    "clans": (read_clans, [CLANS, CLANS.replace("\t", ";"), PFAM]),
    "json": (read_model, [WIRED, to_json(CASINO), to_json(catalog.get("cpg-island"))]),
    "labels": (labels, [LABELS, LABELS_BED, GFF3.replace("gene", "fair")]),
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
            (corpus / str(number)).write_bytes(seed if isinstance(seed, bytes) else seed.encode())

        def try_input(data):
            path.unlink(missing_ok=True)
            path.write_bytes(data)
            try:
                result = read(path)
                if inspect.isgenerator(result):
                    list(result)
            except InputError as error:
                assert_one_line(error)

        atheris.Setup([sys.argv[0], str(corpus), "-timeout=10", *sys.argv[2:]], try_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
