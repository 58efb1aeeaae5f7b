"""A profile, spelled out as the states of a general HMM."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from profilehmm.profiles.profile import Profile

# The columns of `Profile.transitions`: from which kind of state, to which, and how many nodes on.
STEPS = ("MM1", "MI0", "MD1", "IM1", "II0", "DM1", "DD1")


def profile_arguments(profile: Profile) -> dict[str, Any]:
    """The arguments of `HMM` for global alignment to the profile. M0 is the begin state."""
    nodes = range(1, len(profile) + 1)
    states = ["I0", *(f"{kind}{node}" for node in nodes for kind in "MDI")]
    transitions: dict[str, dict[str, float]] = {state: {} for state in ("M0", "D0", *states)}
    end = dict.fromkeys(states[-3:], 0.0)
    for node, row in enumerate(profile._proper_transitions().tolist()):
        for (source, target, onward), probability in zip(map(tuple, STEPS), row, strict=True):
            if node + int(onward) > len(profile):
                end[f"{source}{node}"] += probability
            else:
                transitions[f"{source}{node}"][f"{target}{node + int(onward)}"] = probability
    matches = {f"M{node}": profile.match_emissions[node - 1] for node in nodes}
    inserts = {f"I{node}": row for node, row in enumerate(profile.insert_emissions)}
    return {
        "name": profile.name,
        "description": profile.description,
        "alphabet": profile.alphabet,
        "states": states,
        "silent": states[2::3],
        "labels": {state: "match" if state in matches else "insert" for state in states},
        "start": transitions["M0"],
        "transitions": {state: transitions[state] for state in states},
        "end": end,
        "emissions": {s: row / row.sum(dtype=float) for s, row in (matches | inserts).items()},
    }
