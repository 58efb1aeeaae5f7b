"""General HMMs: time against hmmlearn, recovery of the casino, and decoding a chromosome."""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import seconds, use_cores

import profilehmm as ph

FACES = "123456"
# Name: states, successors of each state, sequences, symbols in each.
CASES = {
    **{f"{size} states": (size, size, 1, 2_000_000 // size) for size in (2, 3, 5, 8, 20, 64)},
    "200 states": (200, 200, 1, 3000),
    "200 sparse": (200, 3, 1, 3000),
    "8 states, short": (8, 8, 2500, 100),
}


def random_model(size: int, successors: int, rng: np.random.Generator) -> ph.HMM:
    reach = (np.arange(size) - np.arange(size)[:, None]) % size < successors
    steps = rng.exponential(size=(size, size)) * reach
    return ph.HMM(
        states=[f"s{number}" for number in range(size)],
        alphabet=FACES,
        start=rng.dirichlet(np.ones(size)),
        transitions=0.7 * np.eye(size) + 0.3 * steps / steps.sum(axis=1, keepdims=True),
        emissions=rng.dirichlet(np.ones(len(FACES)), size),
    )


def speed_ups(size: int, successors: int, count: int, length: int) -> list[float]:
    from hmmlearn.hmm import CategoricalHMM

    rng = np.random.default_rng(size)
    model = random_model(size, successors, rng)
    rows = rng.integers(len(FACES), size=(count, length), dtype=np.uint8)
    data = rows.reshape(-1, 1).astype(int), [length] * count

    def peer() -> CategoricalHMM:
        other = CategoricalHMM(size, implementation="scaling", init_params="", n_iter=1)
        other.startprob_, other.transmat_ = model.start, model.transitions
        other.emissionprob_ = model.emissions
        return other

    pairs = [
        (lambda: model.log_probabilities(rows), lambda: peer().score(*data)),
        (lambda: model.decode(rows, cpu=1), lambda: peer().decode(*data)),
        (lambda: model.posteriors(rows), lambda: peer().predict_proba(*data)),
        (lambda: model.fit(rows, max_iterations=1, pseudocount=0), lambda: peer().fit(*data)),
    ]
    return [seconds(theirs, 3) / seconds(ours, 3) for ours, theirs in pairs]


def speed(_: argparse.Namespace) -> None:
    print(f"{'':16}{'Forward':>11}{'Viterbi':>11}{'posterior':>11}{'Baum-Welch':>11}")
    for name, case in CASES.items():
        print(f"{name:16}" + "".join(f"{ratio:10.1f}x" for ratio in speed_ups(*case)), flush=True)


def casino(_: argparse.Namespace) -> None:
    """From a random model each time, so which die is which is left open."""
    truth, recovered, start = ph.load("casino"), 0, time.perf_counter()
    for seed in range(20):
        rng = np.random.default_rng(seed)
        guess = truth.replace(
            transitions=rng.dirichlet([1, 1], 2), emissions=rng.dirichlet([1] * 6, 2)
        )
        model = guess.fit([truth.sample(30_000, rng).text], restarts=8, seed=seed).model
        dice = np.argsort(model.emissions[:, 5])
        errors = (
            model.emissions[dice] - truth.emissions,
            model.transitions[np.ix_(dice, dice)] - truth.transitions,
        )
        recovered += all(abs(error).max() < 0.03 for error in errors)
    print(f"{recovered} of 20 recovered, {(time.perf_counter() - start) / 20:.2f} s each")


def chromosome(args: argparse.Namespace) -> None:
    """Real DNA, repeated to a chromosome's length, through the command."""
    slices = ph.read_sequences(args.data / "cpg/hg19_chr20.fna.xz")
    piece = slices.text(1)
    lines = "".join(f"{piece[at : at + 60]}\n" for at in range(0, len(piece), 60))
    copies = -(-args.megabases * 10**6 // len(piece))
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "genome.fa")).open("w") as file:
            for number in range(args.chromosomes):
                file.writelines([f">chr{number + 1}\n", *[lines] * copies])
        start = time.perf_counter()
        bed = subprocess.check_output(["profilehmm", "decode", "--format", "bed", "cpg", path])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    print(
        f"{args.chromosomes} x {copies * len(piece) / 1e6:.0f} Mb: {len(bed.splitlines()):,} "
        f"islands, {time.perf_counter() - start:.1f} s, {peak:.2f} GB at the peak"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for job in (speed, casino, chromosome):
        command = commands.add_parser(job.__name__, help=job.__doc__)
        command.set_defaults(job=job)
    command.add_argument("data", type=Path, help="the folder that holds cpg/")
    command.add_argument("--megabases", type=int, default=250)
    command.add_argument("--chromosomes", type=int, default=1)
    args = parser.parse_args()
    use_cores(1)
    args.job(args)


if __name__ == "__main__":
    main()
