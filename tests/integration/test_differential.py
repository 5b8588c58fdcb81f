"""A short differential run on every runtime, and proof that each of its checks can fail."""

import functools
import itertools
import os
import re
import shlex
import sys
from pathlib import Path
from unittest import mock

import pytest
from building import SOURCES, build_driver
from comparison import DISAGREEMENT, Comparison, Failure
from harness import COMPILERS, LDC, SOURCE, TIMEOUT, cached, run
from modes import assert_cycles_ran, cycles_in, need_tracking, need_twin
from shrinking import Shrinker

DIFFERENTIAL = SOURCE / "tests" / "differential"
DRIVER_TEXT = "".join(path.read_text() for path in SOURCES)
RULES = sorted(set(re.findall(r'\bcheck\([^;]*?"([^"]+)"\);', DRIVER_TEXT)))
VERBS = re.findall(r"\w+", re.search(r"enum Verb\s*{(.*?)}", DRIVER_TEXT, re.DOTALL)[1])


def differential(*arguments, **options):
    return run([sys.executable, "-B", DIFFERENTIAL / "run.py", *arguments], **options)


def planting(fault):
    """The environment in which dgcx has this fault."""
    inputs = sorted((DIFFERENTIAL / "faults").iterdir())
    sources = [path for path in inputs if path.suffix == ".c"]
    command = ["cc", "-shared", "-fPIC", *sources, "-o"]
    library = cached("faults.so", lambda output: [*command, output], inputs)
    return {"FAULT": fault, "LD_PRELOAD": str(library)}


@functools.cache
def sequence_of_every_verb():
    """The verbs take turns among random operations. The costly ones sit out most rounds."""
    operations = Comparison(build_driver(LDC), "", TIMEOUT).generate(seed=1, length=8000)
    cheap = VERBS[: VERBS.index("onThread")]
    turns = itertools.cycle(15 * cheap + VERBS)
    for line in range(1, len(operations), 2):
        operations[line] = re.sub(r"\w+", next(turns), operations[line], count=1)
    return operations


# Other verbs might be the first to see these faults, and blame another rule.
VERBS_FOR = {
    "reachable data is intact": ("newArray", "verify"),
    "reachable data stays allocated": ("allocate", "reclaim"),
    "unreachable data is finalized": ("newObject", "drop"),
    "an object that is taken from a weak table is alive": ("useWeakTable", "collect"),
    "a disabled collector does not collect": ("allocate", "whileDisabled"),
    "where addrOf finds no block, no other call does": ("queryPastEnd",),
    "a block that a query finds is the program's": ("queryPastEnd",),
    "what is appended past a block's end stays": ("appendPastEnd",),
    "a free of no block is harmless": ("freeTwice",),
}


STOCK_RUNS = {}


class FaultComparison(Comparison):
    """Faults leave stock alone, so one run of a sequence on it serves them all."""

    def _run(self, collector, arguments, text=""):
        if collector != "stock":
            return super()._run(collector, arguments, text)
        if text not in STOCK_RUNS:
            STOCK_RUNS[text] = super()._run(collector, arguments, text)
        return STOCK_RUNS[text]


def outcome_with(fault):
    comparison, verbs = FaultComparison(build_driver(LDC), "", TIMEOUT), VERBS_FOR.get(fault, VERBS)
    operations = [line for line in sequence_of_every_verb() if line.split()[0] in verbs]
    with mock.patch.dict(os.environ, planting(fault)):
        return comparison.replay(operations)


def breaking(rule):
    return f'dgcx breaks the rule "{rule}"'


def summary_with(fault):
    outcome = outcome_with(fault)
    assert isinstance(outcome, Failure), f"{fault} went unnoticed"
    return outcome.summary


MODES = {
    "plain": ("", 2, 50_000),
    "generational": ("mode=generational,verify=1,poison=1,stress=500", 1, 20_000),
    "concurrent": ("mode=concurrent,verify=1,poison=1,stress=500", 1, 20_000),
    "twin": ("mode=concurrent,tracker=fork,verify=1,checksum=1,poison=1,stress=2000", 1, 10_000),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_collectors_agree(compiler, mode):
    build_driver(compiler)  # Skips the test if the compiler is missing.
    if mode != "plain":
        need_twin() if mode == "twin" else need_tracking()
    settings, sequences, length = MODES[mode]
    seed = 1000 * COMPILERS.index(compiler) + 100 * list(MODES).index(mode)
    arguments = [f"--seed={seed}", f"--length={length}", f"--operations={sequences * length}"]
    done = differential(f"--dc={compiler}", *arguments, env={"DGCX_OPTS": settings})
    assert f"{compiler}: {sequences * length} operations agree" in done.stdout
    if mode == "twin":
        ((minor, concurrent),) = cycles_in(done.stdout)
        assert minor == 0 < concurrent, done.stdout
    else:
        assert_cycles_ran("stw" if mode == "plain" else mode, done.stdout)


@pytest.mark.parametrize("mode", ["plain", "concurrent"])
@pytest.mark.parametrize("compiler", COMPILERS[1:])
def test_the_precise_collectors_agree(compiler, mode):
    build_driver(compiler)
    if mode != "plain":
        need_tracking()
    arguments = [f"--seed={9000 + compiler.version}", "--length=20000", "--operations=1"]
    env = {"DGCX_OPTS": f"precise=1,{MODES[mode][0]}"}
    assert "20000 operations agree" in differential(f"--dc={compiler}", *arguments, env=env).stdout


def test_without_a_fault_nothing_is_reported():
    assert len(RULES) >= 50, "the pattern has stopped finding the rules"
    assert outcome_with("none")["operations"] == len(sequence_of_every_verb())


@pytest.mark.parametrize("rule", RULES)
def test_a_fault_breaks_the_rule(rule):
    summary = summary_with(rule)
    assert summary == breaking(rule), summary


@pytest.mark.parametrize("fault", ["lost root", "short range"])
def test_the_model_notices_a(fault):
    # How a lost block shows depends on what takes its place.
    assert summary_with(fault).startswith("dgcx ")


@pytest.mark.parametrize("fault", ["kept root", "kept range"])
def test_the_allowance_does_not_cover_a(fault):
    assert summary_with(fault) == breaking("unreachable data is finalized")


def test_a_free_that_finalizes_is_reported():
    assert summary_with("finalizing free") == breaking("nothing is finalized twice or after free")


def test_a_crash_is_reported():
    assert summary_with("crash") == "dgcx ends with status -6"


def test_a_hang_is_reported():
    Path("driver").write_text("#!/bin/sh\nexec sleep 1000\n")
    Path("driver").chmod(0o755)
    assert Comparison(Path("driver").resolve(), "", 0.1).run_seed(1, 1) == Failure("stock hangs")


def test_a_run_that_misses_dgcx_is_reported():
    done = differential("--dc=ldc2", "--length=9", env={"DGCX_OPTS": "gc=stock"}, status=1)
    assert "the run meant for dgcx used the other collector" in done.stdout


@pytest.mark.parametrize("fault", ["other capacity", "realloc keeps the contents"])
def test_a_failure_is_shrunk_and_replays(fault):
    summary = breaking(fault) if fault in RULES else DISAGREEMENT
    arguments = ["--dc=ldc2", "--seed=7", "--length=3000", "--operations=1"]
    printed = differential(*arguments, env=planting(fault), status=1).stdout
    assert f"FAILED: ldc2, seed 7, length 3000: {summary}" in printed, printed
    shrunk = Path("differential-ldc2-7.txt").read_text().splitlines()
    assert 1 <= len(shrunk) <= 4 and all(f"    {line}\n" in printed for line in shrunk), printed
    replay = shlex.split(printed.split("Replay: ")[1])
    assert summary in run(replay, env=planting(fault), status=1).stdout
    assert f"{len(shrunk)} operations agree" in run(replay).stdout


NUMBERED = [f"verb{number % 3} {number}" for number in range(300)]


def test_the_shrinker_keeps_just_what_the_failure_needs():
    needed = [NUMBERED[5], NUMBERED[6], NUMBERED[200]]

    def replay(operations):
        if all(line in operations for line in needed):
            return Failure("the failure")
        return Failure("another failure") if NUMBERED[6] in operations else {}

    shrinker = Shrinker(replay, NUMBERED, Failure("the failure"), attempts=1000)
    assert shrinker.shrink() and shrinker.operations == needed


def test_the_shrinker_gives_up_on_a_failure_that_does_not_repeat():
    replays = []

    def replay(operations):
        replays.append(operations)
        return Failure("the failure") if len(replays) % 3 == 1 else {}

    shrinker = Shrinker(replay, NUMBERED, Failure("the failure"), attempts=50)
    assert not shrinker.shrink() and shrinker.operations == NUMBERED and len(replays) == 50


def test_bad_input_is_refused():
    def refusal(*arguments, **options):
        return differential("--dc=ldc2", *arguments, status=2, **options).stderr

    for line in ["leap 1 2 3", "free 1 2", "free 1 0 3", "free 1 -2 3", "free 1 2 3 4"]:
        Path("sequence").write_text(f"allocate 1 2 3\n{line}\nfree 1 2 3\n")
        assert "line 2 is not an operation" in refusal("--replay=sequence"), line
    assert "absent" in refusal("--replay=absent")
    assert "--length" in refusal("--length=0")
    assert "--dc" in refusal("--dc=rustc")
    assert "bogus" in refusal(env={"DGCX_OPTS": "bogus=1"})
