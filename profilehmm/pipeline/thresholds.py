"""Which hits and domains are reported, and which are included: HMMER's `p7_tophits_Threshold`."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Floats, Mask, spread
from profilehmm.errors import InputWarning
from profilehmm.pipeline.options import PipelineOptions, flag_of
from profilehmm.profiles.library import CUTOFF_KINDS, Library

SEQUENCE_LEVEL, DOMAIN_LEVEL = range(2)


class Threshold(NamedTuple):
    """For each profile, the least bits and the greatest E-value, either of which is enough.

    NaN stands for one that does not apply. A hit also passes if one of its domains has the
    `best_domain_bits`, which only some families have.
    """

    bits: Floats
    evalues: Floats
    best_domain_bits: Floats | None = None

    def passes_hits(self, hits: NDArray[Any], domains: NDArray[Any], size: float) -> Mask:
        passes = self.passes(hits, hits["profile"], size)
        if self.best_domain_bits is not None:
            owners = np.repeat(np.arange(len(hits)), hits["domains"])
            bits = domains["bits"][spread(hits["first_domain"], hits["domains"])]
            least = self.best_domain_bits[hits["profile"][owners]].astype(np.float32)
            passes[owners[bits >= least]] = True
        return passes

    def passes(self, found: NDArray[Any], profiles: NDArray[Any], sizes: Any) -> Mask:
        by_evalue = found["log_p"] <= np.log(self.evalues[profiles] / sizes)
        return np.asarray(by_evalue | (found["bits"] >= self.bits[profiles].astype(np.float32)))


@dataclass(frozen=True)
class Thresholds:
    """HMMER's thresholds. Scores are bits, and a score takes the place of its E-value.

    A hit is included by its family's gathering cutoff, unless the family has none, or Rfam's, or an
    inclusion threshold is given; then an E-value of 0.01 is the default.
    """

    options: PipelineOptions

    @property
    def asks_for_weak_hits(self) -> bool:
        return self.options["evalue"] is not None or self.options["bits"] is not None

    def reporting(self, library: Library, level: int) -> Threshold:
        """By default, a hit is reported at an E-value of 10 or at its gathering cutoff."""
        if self.options["cutoff"]:
            return self.significance(library, level)
        bits = (self.options["bits"], self.options["domain_bits"])[level]
        evalue = (self.options["evalue"], self.options["domain_evalue"])[level]
        if bits is None and evalue is None:
            return _by_cutoffs(self._gathering(library), level, _each(library, 10))
        return Threshold(_each(library, bits), _each(library, evalue))

    def significance(self, library: Library, level: int) -> Threshold:
        """Inclusion by HMMER's own rule, which uses no family's cutoff unless asked to."""
        return self._inclusion(self._chosen_cutoffs(library), level)

    def inclusion(self, library: Library, level: int) -> Threshold:
        cutoffs = self._chosen_cutoffs if self.options["cutoff"] else self._gathering
        return self._inclusion(cutoffs(library), level)

    def least_bits(self, library: Library, size_so_far: Any) -> Floats:
        """Scores below these will not be reported, however large the search turns out."""
        threshold = self.reporting(library, SEQUENCE_LEVEL)
        location, slope = library.calibrations[:, 4:].T
        log_p = np.log(threshold.evalues / size_so_far)
        by_evalue = np.where(log_p >= 0, -np.inf, location - log_p / slope)
        if threshold.best_domain_bits is not None:  # a sequence may score a little below its domain
            by_evalue = np.fmin(by_evalue, 0.5 * threshold.best_domain_bits - 1)
        return np.asarray(np.fmin(threshold.bits, by_evalue))

    def warn_of_unfit_cutoffs(self, library: Library) -> None:
        if not (cutoff := self.options["cutoff"]):
            return
        missing = np.isnan(self._chosen_cutoffs(library)[:, SEQUENCE_LEVEL])
        for unfit, fault in (
            (missing, f"have no {cutoff} cutoff, so the inclusion threshold stands in"),
            (
                library.from_rfam & ~missing,
                "have Rfam's cutoffs, which are for covariance models and lose a profile's hits",
            ),
        ):
            if unfit.any():
                first = library.names[int(unfit.argmax())]
                message = f"{unfit.sum():,} of {len(library):,} families {fault}"
                warnings.warn(f"{message} ({first} is the first)", InputWarning, stacklevel=2)

    def warn_of_unused_domain_options(self) -> None:
        """Warn that domain options do nothing for DNA profiles, whose hits have one domain."""
        names = ["domain_evalue", "domain_bits", "domain_size"]
        # `iterate` sets the inclusion thresholds of both levels, which needs no warning.
        if self.options["include_evalue"] is None and self.options["include_bits"] is None:
            names += ["include_domain_evalue", "include_domain_bits"]
        if unused := ", ".join(
            flag_of(name) for name in names if self.options.get(name) is not None
        ):
            message = f"a DNA profile's hit has one domain, so {unused} changes nothing"
            warnings.warn(f"{message}: use the options for hits", InputWarning, stacklevel=2)

    def _chosen_cutoffs(self, library: Library) -> Floats:
        """Profiles × levels."""
        if not (cutoff := self.options["cutoff"]):
            return np.full((len(library), 2), np.nan)
        return library.cutoffs[:, CUTOFF_KINDS.index(cutoff)]

    def _gathering(self, library: Library) -> Floats:
        """The gathering cutoffs that apply by default."""
        given = any(v is not None for name, v in self.options.items() if "include" in name)
        cutoffs = library.cutoffs[:, CUTOFF_KINDS.index("GA")]
        return np.where((given | library.from_rfam)[:, None], np.nan, cutoffs)

    def _inclusion(self, cutoffs: Floats, level: int) -> Threshold:
        bits = (self.options["include_bits"], self.options["include_domain_bits"])[level]
        evalue = (self.options["include_evalue"], self.options["include_domain_evalue"])[level]
        cutoffs = np.where(np.isnan(cutoffs), np.nan if bits is None else bits, cutoffs)
        evalues = np.where(np.isnan(cutoffs[:, level]), evalue or 0.01, np.nan)
        return _by_cutoffs(cutoffs, level, evalues)


def _by_cutoffs(cutoffs: Floats, level: int, evalues: Floats) -> Threshold:
    """A sequence cutoff of −inf leaves the verdict to the hit's best domain."""
    by_domain = np.isneginf(cutoffs[:, SEQUENCE_LEVEL]) & np.isfinite(cutoffs[:, DOMAIN_LEVEL])
    if level == DOMAIN_LEVEL or not by_domain.any():
        return Threshold(cutoffs[:, level], evalues)
    bits = np.where(by_domain, np.nan, cutoffs[:, SEQUENCE_LEVEL])
    return Threshold(bits, evalues, np.where(by_domain, cutoffs[:, DOMAIN_LEVEL], np.nan))


def _each(library: Library, value: float | None) -> Floats:
    return np.full(len(library), np.nan if value is None else value, float)
