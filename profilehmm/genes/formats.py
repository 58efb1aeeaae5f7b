"""Genes: read from annotation as the databases write it, and written as features or proteins."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TextIO

from profilehmm.errors import fault
from profilehmm.genes.gene import Gene
from profilehmm.io.features import Feature, read_gff3, write_gff3
from profilehmm.io.streams import PathLike, label
from profilehmm.io.text import one_word

_CODING = ("cds", "so:0000316")
_GTF_PAIR = re.compile(r'(\S+) +"?([^"]*)"?')
_BIOTYPES = ("biotype", "gene_biotype", "transcript_biotype", "gene_type", "transcript_type")


class GeneAnnotation(NamedTuple):
    """Each distinct coding sequence, under the name of its gene."""

    transcripts: list[Gene]
    set_aside: list[tuple[Gene, str]]  # with the reason
    genetic_code: int | None  # if most of them state one


def read_annotation(path: PathLike) -> GeneAnnotation:
    """The CDS features of GFF3 or GTF, joined by their parent or else their own identifier."""
    groups: dict[tuple[str, str], list[Feature]] = defaultdict(list)
    parents: dict[tuple[str, str], str] = {}
    pseudogenes: set[tuple[str, str]] = set()
    codes = Counter[int]()
    for feature in map(_with_gtf_pairs, read_gff3(path)):
        seqid, tags = feature.seqid, feature.attributes
        if feature.type.lower() in _CODING:
            owners = tags.get("Parent") or tags.get("transcript_id") or tags.get("ID")
            for owner in owners or (f"line {feature.line}",):
                groups[seqid, owner].append(feature._replace(attributes={"ID": tags.get("ID", ())}))
                parents.setdefault((seqid, owner), tags.get("gene_id", (owner,))[0])
                if _is_pseudogene(feature):
                    pseudogenes.add((seqid, owner))
            # In a eukaryote, only the organelles' few genes may state a code.
            for number in tags.get("transl_table", ("0",)):
                if not number.isdecimal():
                    raise fault(label(path), feature.line, "transl_table is no number: correct it")
                codes[int(number)] += 1
        elif feature.type != "exon":
            for name in tags.get("ID", ()):
                parents[seqid, name] = tags.get("Parent", (name,))[0]
                if _is_pseudogene(feature):
                    pseudogenes.add((seqid, name))
    distinct: dict[Any, tuple[Gene, str]] = {}
    for (seqid, owner), features in groups.items():
        for pieces in _products(features):
            gene, reason = _transcript(parents[seqid, owner], pieces)
            if not pseudogenes.isdisjoint([(seqid, owner), (seqid, gene.name)]):
                reason = "of pseudogenes"
            distinct.setdefault((gene._replace(name=""), reason), (gene, reason))
    return GeneAnnotation(
        [gene for gene, reason in distinct.values() if not reason],
        [(gene, reason) for gene, reason in distinct.values() if reason],
        max(codes, key=codes.__getitem__, default=0) or None,
    )


def _with_gtf_pairs(feature: Feature) -> Feature:
    """GTF's `tag "value"` has no `=`, so the GFF3 reader takes all of it for a tag."""
    bare = (tag for tag, values in feature.attributes.items() if values == ("",))
    pairs = {
        match[1]: (match[2],) for match in map(_GTF_PAIR.fullmatch, bare) if match and match[2]
    }
    return feature._replace(attributes={**feature.attributes, **pairs}) if pairs else feature


def _is_pseudogene(feature: Feature) -> bool:
    tags = feature.attributes
    kinds = [feature.type, *(kind for tag in _BIOTYPES for kind in tags.get(tag, ()))]
    flagged = "pseudogene" in tags or tags.get("pseudo", ("false",))[0].lower() != "false"
    return flagged or any("pseudogen" in kind for kind in kinds)


def _products(features: list[Feature]) -> Iterator[list[Feature]]:
    """One parent's CDS pieces, grouped by protein: as one, or by their IDs if they overlap."""
    pieces = sorted({(f.start, f.end, f.strand): f for f in features}.values())
    names = dict.fromkeys(feature.attributes["ID"] for feature in features)
    if len(names) > 1 and any(left.end >= right.start for left, right in pairwise(pieces)):
        for name in names:
            yield from _products([f for f in features if f.attributes["ID"] == name])
    else:
        yield pieces


def _transcript(name: str, pieces: list[Feature]) -> tuple[Gene, str]:
    """The gene that these pieces make, and the reason not to use it, if there is one."""
    strand, exons = pieces[0].strand, [(pieces[0].start, pieces[0].end)]
    for piece in pieces[1:]:  # some files give the stop codon a line of its own
        start = exons.pop()[0] if piece.start == exons[-1][1] + 1 else piece.start
        exons.append((start, piece.end))
    phase = pieces[0 if strand == "+" else -1].phase or 0
    stranded = {piece.strand for piece in pieces} in ({"+"}, {"-"})
    gene = Gene(name, pieces[0].seqid, strand, tuple(exons), phase)
    return gene, "" if stranded else "not on one strand"


def write_gene_gff3(stream: TextIO, genes: Sequence[Gene]) -> None:
    """A gene, its mRNA and its CDS for each, after `write_gff3_header`."""
    rows: list[tuple[Any, ...]] = []
    for gene in genes:
        place, mrna = (gene.sequence, gene.strand), f"{gene.name}.t1"
        rows.append((*place, "gene", gene.start, gene.end, "", gene.name, "", gene.partial))
        rows.append((*place, "mRNA", gene.start, gene.end, "", mrna, gene.name, gene.partial))
        for exon, phase in zip(gene.exons, gene.phases, strict=True):
            rows.append((*place, "CDS", *exon, str(phase), f"{mrna}.cds", mrna, ""))
    if rows:
        seqid, strand, type, start, end, phases, *tags = zip(*rows, strict=True)
        attributes = dict(zip(("ID", "Parent", "partial"), tags, strict=True))
        write_gff3(
            stream,
            seqid=seqid,
            type=type,
            start=start,
            end=end,
            strand=strand,
            phase=phases,
            attributes=attributes,
        )


def write_gene_bed(stream: TextIO, genes: Sequence[Gene]) -> None:
    """BED12: a line for each gene, whose blocks are its coding exons."""
    for gene in genes:
        span = gene.start - 1, gene.end
        sizes = ",".join(str(end - start + 1) for start, end in gene.exons)
        offsets = ",".join(str(start - gene.start) for start, _ in gene.exons)
        fields = one_word(gene.sequence), *span, one_word(gene.name), 0, gene.strand, *span, 0
        print(*fields, len(gene.exons), sizes, offsets, sep="\t", file=stream)


def write_proteins(stream: TextIO, genes: Sequence[Gene]) -> None:
    for gene in genes:
        place = f"{one_word(gene.sequence)}:{gene.start}-{gene.end}({gene.strand}) {gene.partial}"
        stream.write(f">{one_word(gene.name)} {place.rstrip()}\n{gene.protein}\n")
