"""Annotation as the databases write it, and gene models through every command."""

import json
import subprocess

import pytest
from Bio.Seq import translate

import profilehmm as ph
from profilehmm.database.model_json import from_json, to_json
from profilehmm.genes.formats import read_annotation
from tests.cli.running import run
from tests.genes.genomes import annotation, files, genome, line, spliced

TEXT, KNOWN = genome(1)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genes")
    sequences, labels = files(folder, TEXT, annotation(KNOWN))
    result = run("train", "genes", sequences, "--labels", labels, "-o", folder / "model.json")
    assert result.exit_code == 0, result.stderr
    return folder / "model.json", sequences


def without_stop(strand, exons):
    if strand == "+":
        return strand, (*exons[:-1], (exons[-1][0], exons[-1][1] - 3))
    return strand, ((exons[0][0] + 3, exons[0][1]), *exons[1:])


def parents(kind, attributes):
    return "".join(
        line(kind, (exons[0][0], exons[-1][1]), strand, attributes.format(n=n), ".")
        for n, (strand, exons) in enumerate(KNOWN)
    )


DIALECTS = {
    "shared by isoforms": annotation(KNOWN, "ID=CDS:c{n};Parent=T:{n}.1,T:{n}.2")
    + parents("mRNA", "ID=T:{n}.1;Parent=G:{n}")
    + parents("mRNA", "ID=T:{n}.2;Parent=G:{n}")
    + parents("transcript_region", "."),
    "an ID for each piece": annotation(KNOWN, "ID=c{n}:{exon};Parent=t{n}"),
    "no parents": annotation(KNOWN, "ID=c{n}"),
    "GTF, without stops": annotation(
        [without_stop(*gene) for gene in KNOWN], 'gene_id "g{n}"; transcript_id "t{n}";'
    ),
    "twice, backwards": "".join(annotation(KNOWN).splitlines(keepends=True)[::-1] * 2),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_model(dialect, saved, tmp_path):
    fit = ph.train("genes", *files(tmp_path, TEXT, DIALECTS[dialect]))
    assert (fit.genes, fit.transcripts, fit.left_out) == (60, 60, {})
    assert json.loads(to_json(fit.model)) == json.loads(saved[0].read_text())


def test_it_says_what_it_left_out(tmp_path):
    strand, exons = next(gene for gene in KNOWN if len(gene[1]) > 1)
    odd = [
        line("CDS", (1, 3000), "+", "Parent=a"),
        line("CDS", (1, 90), "+", "Parent=b;pseudo=true"),
        line("CDS", (1, 93), "+", "Parent=c") + line("mRNA", (1, 93), "+", "ID=c;Parent=d"),
        line("gene", (1, 93), "+", "ID=d;biotype=polymorphic_pseudogene"),
        line("CDS", (1, 90), "+", "Parent=e", sequence="other"),
        line("CDS", (1, 10**7), ".", "Parent=f"),
        line("CDS", (len(TEXT) - 5, len(TEXT) + 6), "+", "Parent=g"),
        line("CDS", (1, 30), "+", "Parent=h") + line("CDS", (32, 61), "+", "Parent=h"),
        annotation([(strand, [(a + 1, b + 1) for a, b in exons])], "Parent=i"),
    ]
    sequences, labels = files(tmp_path, f"{TEXT}\n>bare\nACGT", annotation(KNOWN) + "".join(odd))
    fit = ph.train("genes", sequences, labels)
    assert (fit.genes, fit.unannotated) == (60, 1)
    assert fit.left_out == {
        "of pseudogenes": 2,
        "with a stop codon inside": 1,
        "on a sequence that is not given": 1,
        "not on one strand": 1,
        "past the end of their sequence": 1,
        "with a frameshift": 1,
        "with an intron other than GT-AG or GC-AG": 1,
    }
    assert "60 genes; left out 2 of pseudogenes" in str(fit)


def test_two_products_of_one_bacterial_gene_and_the_genetic_code(tmp_path):
    gff = line("CDS", (1, 90), "+", "ID=a;Parent=g;transl_table=11")
    gff += line("CDS", (31, 90), "+", "ID=b;Parent=g;transl_table=11")
    read = read_annotation(files(tmp_path, "", gff)[1])
    assert [gene.exons for gene in read.transcripts] == [((1, 90),), ((31, 90),)]
    assert read.genetic_code == 11
    assert read_annotation(files(tmp_path, "", gff + annotation(KNOWN))[1]).genetic_code is None


@pytest.mark.parametrize(
    ("text", "gff", "message"),
    [
        (TEXT, parents("gene", "ID=g{n}"), "no CDS features"),
        (TEXT, annotation(KNOWN).replace("chr", "1"), "annotates 1, not chr"),
        ("A" + TEXT, annotation(KNOWN), "annotates this assembly"),
        (f"{TEXT}\n>chr\nACGT", annotation(KNOWN), "2 sequences are called"),
    ],
    ids=range(4),
)
def test_annotation_that_does_not_fit(text, gff, message, tmp_path):
    with pytest.raises(ph.InputError, match=message):
        ph.train("genes", *files(tmp_path, text, gff))


def test_a_few_genes_give_a_model_and_a_warning(tmp_path):
    with pytest.warns(ph.InputWarning, match="only 1 "):
        fit = ph.train("genes", *files(tmp_path, TEXT[:3000], annotation(KNOWN[:1])))
    assert KNOWN[0] in [(gene.strand, gene.exons) for gene in fit.model.find(TEXT[:3000])]


def test_gff3_is_valid_and_reads_back(saved, tmp_path):
    records = f">a;b=c\n{TEXT[900:9000]}\n>none\nN\n>a;b=c\n{TEXT[20_000:26_000]}\n"
    (sequences := tmp_path / "odd.fa").write_text(records)
    assert run("decode", saved[0], sequences, "-o", tmp_path / "out.gff3").exit_code == 0
    subprocess.run(["gt", "gff3validator", "-typecheck", "so", tmp_path / "out.gff3"], check=True)
    sequences.write_text("c_2".join(records.rsplit("c", 1)))  # as GFF3 has to call a namesake
    genes = ph.decode(saved[0], sequences)
    assert any(gene.partial for gene in genes)
    assert [g[:5] for g in read_annotation(tmp_path / "out.gff3").transcripts] == [
        gene[:5] for gene in genes
    ]


def test_tables_bed_and_proteins(saved):
    def first(*options):
        return [row.split("\t") for row in run("decode", *saved, *options).stdout.splitlines()[:2]]

    strand, exons = KNOWN[0]
    (start, _), (_, end), protein = exons[0], exons[-1], translate(spliced(TEXT, *KNOWN[0]))[:-1]
    row = ["chr", "chr.g1", start, end, strand, len(exons), len(protein), ""]
    assert first()[1] == list(map(str, row))
    assert ph.decode(*saved).to_dataframe().iloc[0].tolist() == row
    assert first("--report", "segments")[1][2:4] == list(map(str, exons[0]))
    assert first("--format", "proteins") == [[f">chr.g1 chr:{start}-{end}({strand})"], [protein]]
    bed = first("--format", "bed")[0]
    assert bed[:6] == ["chr", str(start - 1), str(end), "chr.g1", "0", strand]
    blocks = zip(*(map(int, column.split(",")) for column in bed[10:]), strict=True)
    assert tuple((start + at, start + at + size - 1) for size, at in blocks) == exons
    assert run("decode", saved[0], "--sequence", "N").stdout.split() == first()[0]


def test_in_a_database(saved, tmp_path):
    assert run("db", "add", tmp_path / "all.db", saved[0]).exit_code == 0
    assert ph.decode("genes", saved[1], db=tmp_path / "all.db") == ph.decode(*saved)
    assert run("db", "add", tmp_path / "all.db", "cpg").exit_code == 0
    assert ph.score(tmp_path / "all.db", ["ACGT"]).bits.shape == (1, 1)


def test_what_a_gene_model_cannot_do_is_refused(saved):
    labels = saved[1].with_name("genes.gff")
    for message, *arguments in [
        ("only finds genes", "score", *saved),
        ("only finds genes", "sample", saved[0]),
        ("drop --algorithm", "decode", *saved, "--algorithm", "posterior"),
        ("no path report", "decode", *saved, "--report", "path"),
        ("no labels", "decode", *saved, "--format", "labels"),
        ("train genes", "decode", "genes", saved[1]),
        ("train genes", "decode", "cpg", saved[1], "--format", "proteins"),
        ("--labels", "train", "genes", saved[1]),
        ("drop restarts", "train", "genes", saved[1], "--labels", labels, "--restarts", 1),
        ("drop genetic_code", "train", "cpg", saved[1], "--genetic-code", 4),
    ]:
        result = run(*arguments)
        assert result.exit_code == 1
        assert message in result.stderr


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("genetic_code", 99),
        ("genetic_code", [1]),
        ("start_codons", ["TAA"]),
        ("choices", {}),
        ("signals", dict.fromkeys(["start", "stop", "donor", "acceptor"], 1)),
        ("contents", 3),
    ],
)
def test_a_damaged_model_is_refused(saved, field, value):
    text = json.dumps(json.loads(saved[0].read_text()) | {field: value})
    with pytest.raises(ph.InputError, match=r"^model\.json: "):
        from_json(text, "model.json")
