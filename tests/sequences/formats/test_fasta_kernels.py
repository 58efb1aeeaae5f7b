"""The readers' kernels beside Python's own methods for text."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from profilehmm.alphabet import NOT_RESIDUES, PROTEIN
from profilehmm.sequences.formats.batch import Pieces
from profilehmm.sequences.formats.fasta_kernels import marks_and_lines, split_records, translated

seeded = settings(derandomize=True, deadline=None)
RESIDUES = st.text("ACDEFGHIKLMNPQRSTVWYacw*-\n", min_size=20, max_size=200).map(str.encode)


@seeded
@given(st.lists(st.binary(max_size=70) | RESIDUES, max_size=5))
def test_texts_are_translated_as_bytes_are(texts):
    codes, offsets = translated(Pieces.of(texts), PROTEIN.translation, NOT_RESIDUES)
    expected = [text.translate(PROTEIN.translation, NOT_RESIDUES) for text in texts]
    assert codes.tobytes() == b"".join(expected)
    assert np.diff(offsets).tolist() == [*map(len, expected)]


@seeded
@given(st.lists(st.tuples(st.text("ab> \t\x0b\x1c"), st.text("AC \n")), min_size=1, max_size=5))
def test_records_are_split_as_strings_are(records):
    spelled = [f">{header}\n{text}".encode() for header, text in records]
    marks = np.cumsum([0, *map(len, spelled[:-1])])
    names, descriptions, texts = split_records(b"".join(spelled), marks)
    words = [[*header.strip().split(None, 1), "", ""] for header, _ in records]
    assert names == [own[0] for own in words]
    assert descriptions == [own[1] for own in words]
    assert list(texts) == [f"\n{text}".encode() for _, text in records]


@seeded
@given(st.text(">\nA", max_size=300).map(str.encode))
def test_marks_and_line_ends_are_all_found(text):
    marks, lines = marks_and_lines(text)
    assert marks.tolist() == [at for at, byte in enumerate(text) if byte == ord(">")]
    assert lines == text.count(b"\n")
