"""The inputs of `survey.py`, at any scale. No kernel or filter was tuned on these proteins."""

import io
import shutil
from dataclasses import replace
from functools import cached_property

import numpy as np
from common import process
from hmmlearn.hmm import CategoricalHMM
from pyhmmer import easel, plan7

import profilehmm as ph

AMINO = easel.Alphabet.amino()


def fasta(source):
    block = ph.read_sequences(source)
    return "".join(f">{name} one of many\n{block.text(n)}\n" for n, name in enumerate(block.names))


class Inputs:
    """In each job one input grows with the scale: the sequences, the models or the alignments."""

    def __init__(self, data, folder, scale):
        self.folder, self.scale, self.out = folder, scale, folder / "out"
        pfam = ph.load_all(data / "pfam/Pfam35_subset2766.hmm.xz")
        proteome = ph.read_sequences(data / "proteomes/bradyrhizobium_oligotrophicum_S58.faa.xz")
        seeds = list(ph.read_alignments(data / "seeds/pfam_tms52.sto.xz"))
        worm = ph.read_sequences(data / "genomes/celegans_1pct.fna.xz")

        self.families, self.profile = pfam[3::40], ph.load("alignments/thioredoxin.sto")
        self.many_families = pfam[1::4][: 60 * scale]
        self.proteins = proteome.part(0, 600 * scale)
        self.members = [drawn.text for drawn in ph.sample(self.profile, 500 * scale, seed=1)]
        self.few_members = self.members[: 30 * scale]
        self.seeds = [replace(msa, name=f"m{n}") for n, msa in enumerate(seeds[::10] * scale)]
        self.worm = worm.part(0, 1 if scale == 1 else len(worm))  # 0.15 or 1 Mb
        self.bases, self.first_name = ph.DNA.decode(self.worm.codes), self.many_families[0].name
        [(_, self.rolls, self.labels)] = ph.sample("casino", length=100_000 * scale, seed=1)
        self.rna = ph.load_all(data / "nucleotide/rfam_seeds.sto.xz")[1::3]
        self.genome = data / "genomes/celegans_1pct.fna.xz"
        self.annotation = data / "genomes/celegans_1pct.gff.xz"

        self.faa = self.written("p.faa", fasta(self.proteins))
        self.members_faa = self.written("members.faa", fasta(self.members))
        self.few_faa = self.written("few.faa", fasta(self.few_members))
        self.query_faa = self.written("query.faa", fasta([proteome.text(5)]))
        self.fna = self.written("worm.fna", fasta(self.worm))
        self.rolls_fa = self.written("rolls.fa", f">rolls\n{self.rolls}\n")
        stream = io.StringIO()
        for msa in self.seeds:
            ph.write_alignment(msa, stream)
        self.sto = self.written("seeds.sto", stream.getvalue())
        self.hmm, self.db = self.saved("f.hmm", self.families), self.saved("f.db", self.families)
        self.many_hmm = self.saved("many.hmm", self.many_families)
        self.many_db = self.saved("many.db", self.many_families)
        self.one_hmm, self.rna_hmm = (
            self.saved("1.hmm", self.profile),
            self.saved("r.hmm", self.rna),
        )
        process("hmmpress", self.hmm)

    def written(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def saved(self, name, models):
        ph.save(models, self.folder / name)
        return self.folder / name

    def fresh(self, name):
        (self.folder / name).unlink(missing_ok=True)
        return self.folder / name

    @property
    def copied_db(self):
        return shutil.copy(self.many_db, self.fresh("copy.db"))

    @cached_property
    def fit(self):
        return ph.load("casino").fit([self.rolls[:1000]], max_iterations=10 * self.scale)

    @cached_property
    def msa(self):
        return ph.align(self.profile, self.members)

    @cached_property
    def msa_sto(self):
        ph.write_alignment(self.msa, self.folder / "members.sto")
        return self.folder / "members.sto"

    @cached_property
    def msa_afa(self):
        ph.write_alignment(self.msa, self.folder / "members.afa")
        return self.folder / "members.afa"

    @cached_property
    def hits(self):
        return ph.search(self.profile, self.members)

    @cached_property
    def scores(self):
        return ph.score(self.families[:5], self.few_members)

    @cached_property
    def genes(self):
        return self.saved("genes.json", ph.train("genes", self.genome, self.annotation).model)

    @cached_property
    def symbols(self):
        return np.frombuffer(self.rolls.encode(), np.uint8) - np.uint8(ord("1"))

    @cached_property
    def peer_families(self):
        return peer_profiles(self.hmm)

    @cached_property
    def peer_profile(self):
        return peer_profiles(self.one_hmm)[0]

    @cached_property
    def peer_proteins(self):
        return peer_sequences(self.faa)

    @cached_property
    def peer_members(self):
        return peer_sequences(self.members_faa)

    @cached_property
    def peer_msa(self):
        return peer_alignments(self.msa_sto)[0]

    @cached_property
    def peer_hits(self):
        return plan7.Pipeline(AMINO).search_hmm(self.peer_profile, self.peer_members)

    @cached_property
    def peer_many(self):
        return peer_profiles(self.many_hmm)


def peer_profiles(path):
    with plan7.HMMFile(path, db=False) as file:
        return list(file)


def peer_sequences(path, alphabet=AMINO):
    with easel.SequenceFile(path, digital=True, alphabet=alphabet) as file:
        return file.read_block()


def peer_alignments(path, format="stockholm"):
    with easel.MSAFile(path, format, digital=True, alphabet=AMINO) as file:
        return list(file)


def peer_casino(iterations=5):
    ours = ph.load("casino")
    peer = CategoricalHMM(2, implementation="scaling", init_params="", n_iter=iterations, tol=0)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = (
        ours.start,
        ours.transitions,
        ours.emissions,
    )
    return peer
