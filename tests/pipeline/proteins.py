"""Seeded proteins to search, and pyhmmer's answers for them."""

import io
from functools import cache

import numpy as np
import pyhmmer

import profilehmm as ph
from tests.api.examples import ROOT, family
from tests.database.samples import hmmer_text

AMINO = pyhmmer.easel.Alphabet.amino()
LETTERS = list(ph.PROTEIN.letters)
FAMILIES = sorted(path.stem for path in (ROOT / "alignments").glob("*.sto"))


def noise(rng, length, composition=ph.PROTEIN.background):
    return "".join(rng.choice(LETTERS, length, p=composition / composition.sum()))


def mutated(rng, text, share, letters=None):
    """With that share of its residues replaced, by default from the background."""
    others = rng.choice(list(letters), len(text)) if letters else list(noise(rng, len(text)))
    return "".join(np.where(rng.random(len(text)) < share, others, list(text)))


def members(rng, profile, count):
    return [drawn.text for drawn in ph.sample(profile, count, seed=rng)]


def flanked(rng, text, most=150):
    return noise(rng, rng.integers(most)) + text + noise(rng, rng.integers(most))


def fragment(rng, text, length):
    return text[rng.integers(max(len(text) - length, 1)) :][:length]


@cache
def as_hmmer(profile):
    with pyhmmer.plan7.HMMFile(io.BytesIO(hmmer_text(profile).encode())) as file:
        return file.read()


def hmmsearch(profiles, texts, **options):
    """pyhmmer's hits, by family and sequence name."""
    sequences = [
        pyhmmer.easel.TextSequence(name=f"seq{number}", sequence=text).digitize(AMINO)
        for number, text in enumerate(texts, 1)
    ]
    results = pyhmmer.hmmsearch(map(as_hmmer, profiles), sequences, cpus=1, **options)
    return {(hits.query.name, hit.name): hit for hits in results for hit in hits.reported}


def search(profiles, texts, **options):
    """Our hits, in the same form."""
    hits = ph.search(profiles, ph.Sequences.from_texts(ph.PROTEIN, texts), **options)
    return {(hit.model, hit.sequence): hit for hit in hits}


def all_families():
    return [family(name) for name in FAMILIES]
