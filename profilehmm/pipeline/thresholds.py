"""Which hits and domains are reported, and which are included as true."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.errors import InputError, InputWarning
from profilehmm.model.family import CutoffKind
from profilehmm.model.library import CUTOFF_KINDS, Library

SEQUENCE, DOMAIN = range(2)

_FLAGS = {
    "evalue": "-E",
    "bits": "-T",
    "domain_evalue": "--domE",
    "domain_bits": "--domT",
    "include_evalue": "--incE",
    "include_bits": "--incT",
    "include_domain_evalue": "--incdomE",
    "include_domain_bits": "--incdomT",
    "cutoff": "--cut_ga, --cut_tc or --cut_nc",
    "search_size": "-Z",
    "domain_size": "--domZ",
}
# At most one of each group can decide.
_RIVALS = (
    ("evalue", "bits", "cutoff"),
    ("domain_evalue", "domain_bits", "cutoff"),
    ("include_evalue", "include_bits"),
    ("include_domain_evalue", "include_domain_bits"),
)


class Bar(NamedTuple):
    """For each profile, the least bits that pass or, where those are NaN, the greatest E-value."""

    bits: NDArray[np.float64]
    evalue: float

    def passes(self, found: NDArray[Any], profiles: NDArray[Any], sizes: Any) -> NDArray[np.bool_]:
        least = self.bits[profiles].astype(np.float32)
        by_evalue = found["log_p"] <= np.log(self.evalue / sizes)
        return np.asarray(np.where(np.isnan(least), by_evalue, found["bits"] >= least))


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """HMMER's thresholds. Scores are bits, and a score takes the place of its E-value.

    A hit is included by its family's gathering cutoff, unless the family has none or an inclusion
    threshold is given; then an E-value of 0.01 is the default.
    """

    evalue: float | None = None  # by default 10
    bits: float | None = None
    domain_evalue: float | None = None  # by default 10
    domain_bits: float | None = None
    include_evalue: float | None = None
    include_bits: float | None = None
    include_domain_evalue: float | None = None
    include_domain_bits: float | None = None
    cutoff: CutoffKind | None = None
    search_size: float | None = None
    domain_size: float | None = None

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        called = {name: f"{name} ({_FLAGS[name]})" for name in given}
        for name, value in given.items():
            if name.endswith(("evalue", "size")) and not value > 0:
                raise InputError(f"{called[name]} must be above 0, not {value}")
            if (name.endswith("bits") and np.isnan(value)) or ("size" in name and np.isinf(value)):
                raise InputError(f"{called[name]} must be a number, not {value}")
        if self.cutoff not in (None, *CUTOFF_KINDS):
            raise InputError(f"unknown cutoff {self.cutoff!r}: use {', '.join(CUTOFF_KINDS)}")
        for rivals in _RIVALS:
            if len(clash := [called[name] for name in rivals if name in given]) > 1:
                raise InputError(f"{clash[0]} and {clash[1]} exclude each other: give one")

    @property
    def asks_for_weak_hits(self) -> bool:
        return self.evalue is not None or self.bits is not None

    def reporting(self, library: Library, level: int) -> Bar:
        if self.cutoff:
            return self.significance(library, level)
        bits = (self.bits, self.domain_bits)[level]
        return Bar(_each(library, bits), (self.evalue, self.domain_evalue)[level] or 10)

    def significance(self, library: Library, level: int) -> Bar:
        """HMMER's own rule of inclusion."""
        return self._inclusion(library, level, self.cutoff)

    def inclusion(self, library: Library, level: int) -> Bar:
        given = any(v is not None for name, v in vars(self).items() if name.startswith("include"))
        return self._inclusion(library, level, self.cutoff or (None if given else "GA"))

    def least_bits(self, library: Library, size_so_far: Any) -> NDArray[np.float64]:
        """Scores below these will not be reported, however large the search turns out."""
        bar, (location, slope) = self.reporting(library, SEQUENCE), library.calibrations[:, 4:].T
        log_p = np.log(bar.evalue / size_so_far)
        by_evalue = np.where(log_p < 0, location - log_p / slope, -np.inf)
        return np.where(np.isnan(bar.bits), by_evalue, bar.bits)

    def warn_of_missing_cutoffs(self, library: Library) -> None:
        if self.cutoff:
            missing = np.isnan(library.cutoffs[:, CUTOFF_KINDS.index(self.cutoff), SEQUENCE])
            if missing.any():
                warnings.warn(
                    f"{missing.sum():,} of {len(library):,} families have no {self.cutoff} cutoff "
                    f"({library.names[int(missing.argmax())]} is the first): "
                    "the inclusion threshold stands in",
                    InputWarning,
                    stacklevel=2,
                )

    def warn_of_idle_domain_options(self) -> None:
        """For DNA profiles, whose hits are their own domains."""
        names = ["domain_evalue", "domain_bits", "domain_size"]
        if self.include_evalue is None and self.include_bits is None:  # `iterate` gives both levels
            names += ["include_domain_evalue", "include_domain_bits"]
        if idle := ", ".join(_FLAGS[name] for name in names if getattr(self, name) is not None):
            message = f"a DNA profile's hit has one domain, so {idle} changes nothing"
            warnings.warn(f"{message}: use the options for hits", InputWarning, stacklevel=2)

    def _inclusion(self, library: Library, level: int, cutoff: CutoffKind | None) -> Bar:
        bits = _each(library, (self.include_bits, self.include_domain_bits)[level])
        if cutoff:
            curated = library.cutoffs[:, CUTOFF_KINDS.index(cutoff), level]
            bits = np.where(np.isnan(curated), bits, curated)
        return Bar(bits, (self.include_evalue, self.include_domain_evalue)[level] or 0.01)


def _each(library: Library, bits: float | None) -> NDArray[np.float64]:
    return np.full(len(library), np.nan if bits is None else bits)
