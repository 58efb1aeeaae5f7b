"""HMMER's priors (`p7_prior.c`) and entropy targets. Pfam's cutoffs assume them.

The nine-component mixture for amino acids is from Sjölander et al. 1996.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profilehmm.alphabet import Alphabet
from profilehmm.arrays import Floats
from profilehmm.builder.dirichlet import Mixture


class Priors(NamedTuple):
    match: Mixture
    insert: Floats
    transitions: Floats  # MM, MI, MD, IM, II, DM, DD
    target_bits: float  # the mean relative entropy that a match state should keep
    gap_open: float  # these two are for a profile of one query
    gap_extend: float


def priors_for(alphabet: Alphabet) -> Priors:
    return _NUCLEIC if alphabet.is_nucleic else _AMINO


_AMINO_MATCH = """
    0.178091  .270671 .039848 .017576 .016415 .014268 .131916 .012391 .022599 .020358 .030727
              .015315 .048298 .053803 .020662 .023612 .216147 .147226 .065438 .003758 .009621
    0.056591  .021465 .010300 .011741 .010883 .385651 .016416 .076196 .035329 .013921 .093517
              .022034 .028593 .013086 .023011 .018866 .029156 .018153 .036100 .071770 .419641
    0.0960191 .561459 .045448 .438366 .764167 .087364 .259114 .214940 .145928 .762204 .247320
              .118662 .441564 .174822 .530840 .465529 .583402 .445586 .227050 .029510 .121090
    0.0781233 .070143 .011140 .019479 .094657 .013162 .048038 .077000 .032939 .576639 .072293
              .028240 .080372 .037661 .185037 .506783 .073732 .071587 .042532 .011254 .028723
    0.0834977 .041103 .014794 .005610 .010216 .153602 .007797 .007175 .299635 .010849 .999446
              .210189 .006127 .013021 .019798 .014509 .012049 .035799 .180085 .012744 .026466
    0.0904123 .115607 .037381 .012414 .018179 .051778 .017255 .004911 .796882 .017074 .285858
              .075811 .014548 .015092 .011382 .012696 .027535 .088333 .944340 .004373 .016741
    0.114468  .093461 .004737 .387252 .347841 .010822 .105877 .049776 .014963 .094276 .027761
              .010040 .187869 .050018 .110039 .038668 .119471 .065802 .025430 .003215 .018742
    0.0682132 .452171 .114613 .062460 .115702 .284246 .140204 .100358 .550230 .143995 .700649
              .276580 .118569 .097470 .126673 .143634 .278983 .358482 .661750 .061533 .199373
    0.234585  .005193 .004039 .006722 .006121 .003468 .016931 .003647 .002184 .005019 .005990
              .001473 .004158 .009055 .003630 .006583 .003172 .003690 .002967 .002772 .002686
"""
_AMINO_INSERT = "681 120 623 651 313 902 241 371 687 676 143 548 647 415 551 926 623 505 102 269"
_AMINO = Priors(
    match=Mixture.parse(_AMINO_MATCH, 20),
    insert=np.array(_AMINO_INSERT.split(), float),
    transitions=np.array([0.7939, 0.0278, 0.0135, 0.1551, 0.1331, 0.9002, 0.5630]),
    target_bits=0.59,
    gap_open=0.02,
    gap_extend=0.4,
)

_NUCLEIC_MATCH = """
    0.24  0.16 0.45 0.12 0.39
    0.26  0.09 0.03 0.09 0.04
    0.08  1.29 0.40 6.58 0.51
    0.42  1.74 1.49 1.57 1.95
"""
_NUCLEIC = Priors(
    match=Mixture.parse(_NUCLEIC_MATCH, 4),
    insert=np.ones(4),
    transitions=np.array([2.0, 0.1, 0.1, 0.12, 0.4, 0.5, 1.0]),
    target_bits=0.62,
    gap_open=0.03125,
    gap_extend=0.75,
)
