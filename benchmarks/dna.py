"""DNA searches beside nhmmer, and translated ones beside hmmsearch on ready-made reading frames.

    python benchmarks/dna.py DATA [nucleotide] [translated]

Whole commands on one core. The peer's reading frames are written beforehand, and not timed.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import process, report, use_cores

import profilehmm as ph
from profilehmm.pipeline.kinds.translated import Translated
from profilehmm.pipeline.options import completed


def write_fasta(path, block):
    path.write_text("".join(f">{row}\n{block.text(row)}\n" for row in range(len(block))))
    return path


def reads_of(genome, count, length=150):
    starts = np.random.default_rng(0).integers(len(genome.codes) - length, size=count)
    return ph.Sequences.from_codes(ph.DNA, [genome.codes[start:][:length] for start in starts])


def compare(what, profiles, target, folder, translate=False):
    ph.save(profiles, library := folder / "profiles.hmm", force=True)
    ours = ("profilehmm", "search", "--cpu", 1, *["--translate"] * translate, library)
    process(*ours, "--sequence", "GATTACA" * 50)
    dna, peer = write_fasta(folder / "dna.fa", target), ("nhmmer", "--cpu", 0, library)
    seconds, _ = process(*ours, dna)
    if translate:
        peer = ("hmmsearch", "--cpu", 0, library)
        frames = [found.residues for _, found in Translated(completed({})).fragments([target])]
        rows = [block.residues(row) for block in frames for row in range(len(block))]
        write_fasta(dna, ph.Sequences.from_codes(ph.PROTEIN, rows))
    report(what, seconds, process(*peer, dna)[0], peer[0])


def nucleotide(data, folder):
    rfam = list(ph.build_all([data / "nucleotide/rfam_seeds.sto.xz"], recipe="hmmer"))
    made1 = ph.load(data / "nucleotide/MADE1.hmm.xz")
    coli = ph.read_sequences(data / "genomes/ecoli_k12.fna.xz")
    human = ph.read_sequences(data / "cpg/hg19_chr20.fna.xz")
    compare("112 RNA families × E. coli", rfam, coli, folder)
    compare("every fourth × 6 Mb of human", rfam[::4], human.part(1, 2), folder)
    compare("every fourth × 30,000 reads", rfam[::4], reads_of(coli, 30_000), folder)
    eightfold = ph.Sequences.from_codes(ph.DNA, [np.tile(human.codes, 8)])
    compare("MADE1 × 96 Mb of human", [made1], eightfold, folder)


def translated(data, folder):
    pfam = ph.load_all(next((data / "pfam").glob("*.hmm.xz")))
    worm = ph.read_sequences(data / "genomes/celegans_1pct.fna.xz")
    coli = ph.read_sequences(data / "genomes/ecoli_k12.fna.xz")
    compare("every fifth family × 1 Mb of worm", pfam[1::5], worm, folder, translate=True)
    reads = reads_of(coli, 20_000)
    compare("every tenth family × 20,000 reads", pfam[2::10], reads, folder, translate=True)


if __name__ == "__main__":
    use_cores(1)
    for job in (nucleotide, translated):
        if job.__name__ in (sys.argv[2:] or [job.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                job(Path(sys.argv[1]), Path(scratch))
