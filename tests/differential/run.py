"""Runs random sequences on the stock collector and on dgcx, and shrinks the first that fails.

DGCX_BUILD names the build folder. DGCX_OPTS is passed on to dgcx, and its precise=1 to stock too.
"""

import argparse
import itertools
import os
import resource
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from building import BUILD, COMPILERS, DGCX, DMD, Compiler, Skip, build_driver
from comparison import BadSequence, Comparison, Failure, Figures
from shrinking import Shrinker

MOST_LINES_SHOWN = 60
FAILED, REFUSED = 1, 2


def natural(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**63:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number below 2^63")
    return int(text)


def positive(text: str) -> int:
    if natural(text) == 0:
        raise argparse.ArgumentTypeError("it cannot be 0")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    names = [compiler.name for compiler in [*COMPILERS, DMD]]
    add("--dc", action="append", choices=names, help="may be repeated (default: all)")
    add("--operations", type=positive, default=7_000_000, help="the least, over all compilers")
    add("--length", type=positive, default=100_000, help="of one sequence")
    add("--seed", type=natural, default=1, help="of the first sequence; the others count up")
    add("--replay", type=Path, help="run the sequence in this file instead")
    add("--attempts", type=natural, default=1000, help="the most replays spent on shrinking")
    add("--timeout", type=positive, default=300, help="seconds after which a run counts as hung")
    return parser.parse_args()


def report(compiler: Compiler, comparison: Comparison, seed: int, operations: list[str]) -> None:
    if len(operations) <= MOST_LINES_SHOWN:
        print("".join(f"    {line}\n" for line in operations), end="")
    path = Path(f"differential-{compiler}-{seed}.txt").resolve()
    path.write_text("".join(f"{line}\n" for line in operations))
    command = ["env", f"DGCX_BUILD={BUILD}", f"DGCX_OPTS={comparison.settings}", sys.executable]
    command += ["-B", str(Path(__file__).resolve()), f"--dc={compiler}", f"--replay={path}"]
    print(f"Replay: {shlex.join(command)}")


def summarize(title: str, runs: list[Figures]) -> None:
    total: Figures = sum(runs, Counter())

    def most(figure: str) -> int:
        return max(run[figure] for run in runs)

    print(
        f"{title}: {total['operations']} operations agree, with {total['answers']} answers "
        f"compared and {total['collections']} collections on dgcx, of which "
        f"{total['minor']} minor and {total['concurrent']} concurrent. "
        f"Most strays: {most('stock_strays')} on stock, {most('strays')} on dgcx.",
        flush=True,
    )


def replay(compiler: Compiler, comparison: Comparison, path: Path) -> list[Figures]:
    outcome = comparison.replay(path.read_text(errors="replace").splitlines())
    if isinstance(outcome, Failure):
        print(f"FAILED: {compiler}: {outcome}")
        sys.exit(FAILED)
    return [outcome]


def explore(
    compiler: Compiler, comparison: Comparison, seeds: Iterable[int], length: int, attempts: int
) -> list[Figures]:
    runs = []
    for seed in seeds:
        outcome = comparison.run_seed(seed, length)
        if not isinstance(outcome, Failure):
            runs.append(outcome)
            continue
        print(f"FAILED: {compiler}, seed {seed}, length {length}: {outcome}", flush=True)
        shrinker = Shrinker(comparison.replay, comparison.generate(seed, length), outcome, attempts)
        if shrinker.shrink():
            print(f"Shrunk to {len(shrinker.operations)} operations: {shrinker.failure}")
        else:
            print("Not shrunk: no two replays in a row failed in the same way.")
        report(compiler, comparison, seed, shrinker.operations)
        sys.exit(FAILED)
    return runs


def refuse(problem: object) -> int:
    print(f"differential: {problem}", file=sys.stderr)
    return REFUSED


def main() -> int:
    options = parse_arguments()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if subprocess.run([DGCX, "run", "--", "true"], check=False).returncode != 0:
        return REFUSED  # It has said what is wrong with DGCX_OPTS.
    drivers = {}
    for compiler in [*COMPILERS, DMD]:
        try:
            if not options.dc or compiler.name in options.dc:
                drivers[compiler] = build_driver(compiler)
        except Skip as reason:
            print(f"{compiler}: skipped, since {reason}")
    if not drivers:
        return refuse("no compiler is left to test")

    seeds = itertools.count(options.seed)
    sequences_each = -(-options.operations // (options.length * len(drivers)))
    all_runs = []
    for compiler, driver in drivers.items():
        comparison = Comparison(driver, os.environ.get("DGCX_OPTS", ""), options.timeout)
        if options.replay:
            runs = replay(compiler, comparison, options.replay)
        else:
            chosen = itertools.islice(seeds, sequences_each)
            runs = explore(compiler, comparison, chosen, options.length, options.attempts)
        summarize(compiler.name, runs)
        all_runs += runs
    if len(drivers) > 1:
        summarize("In all", all_runs)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BadSequence, OSError) as problem:
        sys.exit(refuse(problem))
