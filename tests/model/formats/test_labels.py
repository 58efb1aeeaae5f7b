import pytest

from profilehmm import InputError, InputWarning, catalog
from profilehmm.model.formats.labels import read_labels

PLAIN = catalog.get("casino").labels
WITH_BACKGROUND = catalog.get("casino").replace(background="fair").labels


@pytest.fixture
def read(tmp_path):
    def labels_of(name, text, labels=PLAIN, names=("a", "b")):
        (tmp_path / name).write_text(text, newline="")
        found = read_labels(tmp_path / name, labels, names, [4, 2])
        return [None if row is None else labels.decode(row) for row in found]

    return labels_of


def test_text_by_initials_or_in_full(read):
    text = "\ufeff>b\r\nfair ?\r\n>a note\r\nFF\r\n?l\r\n"
    assert read("x.labels", text) == ["ff?l", "f?"]
    assert read("x", ">a\nffff\n>a\nll\n", names="aa") == ["ffff", "ll"]


def test_what_no_feature_covers_is_background_or_unknown(read):
    assert read("x.bed", "a\t1\t3\tloaded\n") == ["?ll?", "??"]
    assert read("x.bed", "a\t1\t3\tCpG: 27\n", WITH_BACKGROUND) == ["fllf", "ff"]
    gff = "a\t.\tloaded\t2\t3\t.\t.\t.\t.\na\t.\tregion\t1\t4\t.\t.\t.\t.\n"
    assert read("x.gff3", gff, WITH_BACKGROUND) == ["fllf", "ff"]


def test_names_that_do_not_pair_up_are_reported(read):
    with pytest.warns(InputWarning) as caught:
        assert read("x", ">a\nffff\n>c\nl\n") == ["ffff", None]
    assert ["left out c" in str(caught[0].message), "labels for b" in str(caught[1].message)] == [
        True
    ] * 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x", ">a\nfff\n", "line 1: 3 labels for the 4 symbols of 'a'"),
        ("x", ">b\nff\n>a\nffxf\n", "line 3: the label 'x' at position 3"),
        ("x", "a\t1\t3\tloaded\n", r"name the file \.bed"),
        ("x.bed", "chrA\t1\t3\tloaded\n", "labels none of the sequences: it names chrA"),
        ("x.bed", "a\t1\t5\tloaded\n", "line 1: 5 is past the end"),
        ("x.bed", "a\t1\t3\tloaded\na\t2\t4\tfair\n", "line 2: it overlaps"),
        ("x.bed", "a\t1\t3\tlaoded\n", "'laoded' in column 4 is no label"),
        ("x.gff", "a\t.\tgene\t1\t4\t.\t.\t.\t.\n", "no feature's type is a label"),
    ],
)
def test_refusals(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)
