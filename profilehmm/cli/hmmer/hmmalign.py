"""hmmalign: a multiple alignment of sequences to one profile."""

from profilehmm.cli.hmmer.building_options import ALPHABETS, alphabet_from
from profilehmm.cli.hmmer.parsing import Arguments, Option, Program, UsageError

PROGRAM = Program(
    "hmmalign",
    "align sequences to a profile HMM",
    "[-options] <hmmfile> <seqfile>",
    {
        "Output": (
            Option("-o", "write the alignment to this file", str),
            Option("--mapali", "include the alignment that the profile was built from", str),
            Option("--trim", "leave out the residues before and after the profile"),
            Option(
                "--outformat",
                "Stockholm, Pfam, afa, A2M, PSIBLAST, SELEX, clustal, clustallike, phylip, phylips",
                str,
                "Stockholm",
            ),
        ),
        "Input": (
            *ALPHABETS,
            Option("--informat", "the sequences' format, if it is not to be detected", str),
        ),
    },
)


def run(given: Arguments) -> None:
    from profilehmm.api.aligning import hmmalign
    from profilehmm.io.streams import Outputs
    from profilehmm.sequences.formats.easel import FORMATS, write_as_hmmer

    (profile, sequences), seed = given.operands, given["--mapali"]
    if (format := given["--outformat"].lower()) not in FORMATS:
        raise UsageError(f"{format!r} is not an output format: use {', '.join(FORMATS)}.")
    with Outputs([profile, sequences, seed], in_place=True) as outputs:
        stream = outputs.text(given["-o"])
        settings = alphabet_from(given), given["--informat"], given["--trim"]
        msa, markup = hmmalign(profile, sequences, seed, *settings)
        write_as_hmmer(msa, stream, format, markup)
