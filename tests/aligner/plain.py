"""Slow, obvious twins of the profile kernels. They share no code with the package."""

import itertools
import math

import numpy as np

from profilehmm.alphabet import DNA
from profilehmm.profiles.profile import Profile

MM, MI, MD, IM, II, DM, DD = range(7)


def random_profile(rng, nodes, alphabet=DNA, zeros=0.0, sharpness=0.5):
    """`zeros` is the share of probabilities that are made impossible."""

    def distributions(rows, weights):
        table = rng.dirichlet(weights, rows) + 1e-3
        table[:, 1:] *= rng.random((rows, len(weights) - 1)) >= zeros
        return table / table.sum(axis=1, keepdims=True)

    steps = np.hstack([distributions(nodes + 1, w) for w in ([6, 1, 1], [2, 2], [2, 2])])
    steps[-1, MM] += steps[-1, MD]
    steps[-1, MD] = 0
    steps[[0, -1], DM:] = 1, 0
    return Profile(
        name=f"random{nodes}",
        alphabet=alphabet,
        match_emissions=distributions(nodes, [sharpness] * alphabet.size),
        insert_emissions=distributions(nodes + 1, [2] * alphabet.size),
        transitions=steps,
    )


def graph(profile, mode, length, multihit=True):
    """Every state's edges, and the emitting states' odds, from `start` to `stop`."""
    t, nodes = profile.transitions.astype(float), len(profile)
    null = profile.alphabet.background
    odds = {f"M{k + 1}": row / null for k, row in enumerate(profile.match_emissions)}
    edges = {}
    for k in range(nodes + 1):
        after = f"M{k + 1}" if k < nodes else "E"
        edges[f"M{k}"] = {after: t[k, MM], f"I{k}": t[k, MI], f"D{k + 1}": t[k, MD]}
        edges[f"I{k}"] = {after: t[k, IM], f"I{k}": t[k, II]}
        edges[f"D{k}"] = {after: t[k, DM], f"D{k + 1}": t[k, DD]}
        odds[f"I{k}"] = profile.insert_emissions[k] / null if mode == "global" else null / null
    if mode == "global":
        return edges | {"start": edges["M0"], "E": {"stop": 1}}, odds

    edges[f"M{nodes}"], edges[f"D{nodes}"] = {"E": 1}, {"E": 1}
    if mode == "local":
        used = [t[0, MM] + t[0, MI]]
        for k in range(1, nodes):
            used.append(used[-1] * (t[k, MM] + t[k, MI]) + (1 - used[-1]) * t[k, DM])
        total = sum(share * (nodes - k) for k, share in enumerate(used))
        edges["B"] = {f"M{k + 1}": share / total for k, share in enumerate(used)}
        for k, kind in itertools.product(range(1, nodes), "MD"):
            edges[f"{kind}{k}"]["E"] = 1
    else:
        edges["B"] = {"M1": 1 - t[0, MD], "W1": t[0, MD]}  # W: deleted before the first match
        for k in range(1, nodes):
            edges[f"W{k}"] = {f"M{k + 1}": t[k, DM], f"W{k + 1}": t[k, DD]}
    move = (2 + multihit) / (length + 2 + multihit)
    edges["start"] = edges["N"] = {"N": 1 - move, "B": move}
    edges["j"] = edges["J"] = {"J": 1 - move, "B": move}
    edges["c"] = edges["C"] = {"C": 1 - move, "stop": move}
    edges["E"] = {"j": 0.5, "c": 0.5} if multihit else {"c": 1}
    return edges, odds | dict.fromkeys("NJC", null / null)


def null_bits(mode, length):
    if mode == "global" or not length:
        return 0
    return length * math.log2(length / (length + 1)) - math.log2(length + 1)


def every_path(profile, codes, mode, multihit=True):
    """Each path's odds and the state that emits each residue."""
    edges, odds = graph(profile, mode, len(codes), multihit)

    def walk(state, weight, emitters):
        if state == "stop" and len(emitters) == len(codes):
            yield weight, emitters
        for target, chance in edges.get(state, {}).items():
            if chance and target not in odds:
                yield from walk(target, weight * chance, emitters)
            elif chance and len(emitters) < len(codes) and odds[target][codes[len(emitters)]]:
                emitted = odds[target][codes[len(emitters)]]
                yield from walk(target, weight * chance * emitted, (*emitters, target))

    return list(walk("start", 1.0, ()))


def recurrence_bits(profile, codes, mode, best=False):
    """Forward or Viterbi by a table of logarithms."""
    edges, odds = graph(profile, mode, len(codes))
    deletes, wing = ([f"{kind}{k + 1}" for k in range(len(profile))] for kind in "DW")
    silent = [*deletes, "E", "j", "c", "B", *wing]
    combine = max if best else np.logaddexp

    def spread(row):
        arriving = {}
        for state in [*row, *silent]:
            value = row[state] if state in row else arriving.get(state, -np.inf)
            for target, chance in edges.get(state, {}).items():
                if chance and value > -np.inf:
                    gain = value + math.log(chance)
                    arriving[target] = combine(arriving.get(target, -np.inf), gain)
        return arriving

    arriving = spread({"start": 0.0})
    for code in codes:
        possible = [state for state in arriving if state in odds and odds[state][code]]
        arriving = spread({s: arriving[s] + math.log(odds[s][code]) for s in possible})
    return arriving.get("stop", -np.inf) / math.log(2) - null_bits(mode, len(codes))
