"""Runs one sequence on both collectors, and judges the two runs."""

import itertools
import os
import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from building import DGCX, IN_USE

DISAGREEMENT = "the collectors give different answers"

# See audit.d. Stock's allowance only keeps the model honest.
ALLOWED_STRAYS = {"stock": 1000, "dgcx": 40}

Run = subprocess.CompletedProcess[str]
Figures = Counter[str]


@dataclass(frozen=True)
class Failure:
    summary: str  # The same for every sequence that fails in the same way.
    step: int | None = None  # How many operations had begun.
    details: str = ""

    def __str__(self) -> str:
        where = "" if self.step is None else f" at operation {self.step}"
        return f"{self.summary}{where}\n{self.details}".rstrip()


class BadSequence(Exception):
    pass


@dataclass(frozen=True)
class Comparison:
    driver: Path
    settings: str  # For DGCX_OPTS.
    timeout: float

    def generate(self, seed: int, length: int) -> list[str]:
        return self._run("stock", ["print", str(seed), str(length)]).stdout.splitlines()

    def run_seed(self, seed: int, length: int) -> Failure | Figures:
        return self._compare(["run", str(seed), str(length)])

    def replay(self, operations: Sequence[str]) -> Failure | Figures:
        return self._compare(["replay"], "".join(f"{line}\n" for line in operations))

    def _run(self, collector: str, arguments: list[str], text: str = "") -> Run:
        launcher = [str(DGCX), "run", "--"] if collector == "dgcx" else []
        if re.search(r"\bprecise(?! *= *0)", self.settings):
            arguments = [*arguments, "--DRT-gcopt=gc:precise"]
        return subprocess.run(
            [*launcher, str(self.driver), *arguments],
            input=text,
            env={**os.environ, "DGCX_OPTS": f"{self.settings},stats=1"},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=self.timeout,
            check=False,
        )

    def _compare(self, arguments: list[str], text: str = "") -> Failure | Figures:
        runs = []
        for collector in ("stock", "dgcx"):
            try:
                runs.append(
                    self._run(collector, [*arguments, str(ALLOWED_STRAYS[collector])], text)
                )
            except subprocess.TimeoutExpired:
                return Failure(f"{collector} hangs")
            if failure := _failure_of(collector, runs[-1]):
                return failure
        stock, dgcx = map(_figures_of, runs)
        if stock["digest"] != dgcx["digest"]:
            return _first_difference(*runs)
        dgcx["stock_strays"] = stock["strays"]
        return dgcx


def _failure_of(collector: str, run: Run) -> Failure | None:
    if refusal := re.search(r"^driver: (.*)", run.stderr):
        raise BadSequence(refusal[1])
    if broken := re.search(r"^broken (\d+) (.*) \((.*)\)$", run.stdout, re.MULTILINE):
        return Failure(f'{collector} breaks the rule "{broken[2]}"', int(broken[1]), broken[3])
    if run.returncode != 0:
        return Failure(f"{collector} ends with status {run.returncode}", None, run.stderr[:2000])
    if (IN_USE in run.stderr) != (collector == "dgcx"):
        return Failure(f"the run meant for {collector} used the other collector", None, run.stderr)
    return None


def _figures_of(run: Run) -> Figures:
    pairs = re.findall(r"(\w+)=(\d+)", run.stdout[run.stdout.rindex("done ") :])
    pairs += re.findall(r"(collections): (\d+)", run.stderr)
    pairs += [(kind, count) for count, kind in re.findall(r"(\d+) (minor|concurrent) ", run.stderr)]
    return Counter({name: int(value) for name, value in pairs})


def _first_difference(stock: Run, dgcx: Run) -> Failure:
    """Only a replay prints its answers. Any other run has just their digest."""
    for pair in itertools.zip_longest(*(run.stdout.splitlines() for run in (stock, dgcx))):
        steps = [int(line.split()[1]) for line in pair if line and line.startswith("answer ")]
        if steps and pair[0] != pair[1]:
            return Failure(DISAGREEMENT, min(steps), f"stock: {pair[0]}\ndgcx:  {pair[1]}")
    return Failure(DISAGREEMENT)
