"""The collector when system calls fail, and when a thread is stopped at the worst moment."""

import platform
from pathlib import Path

import pytest
from harness import DGCX, LDC, NEWEST_LDC, Skip, build_c, cases_of, on_dgcx, run
from modes import assert_cycles_ran, need_tracking

FOR_EVER = 1 << 60
KINDS = {"mmap", "mremap", "munmap", "madvise", "membarrier"}
TRACKING_KINDS = {"close_range", "openat", "ioctl"}


def run_with_failures(program, first, last, mode):
    """Returns the finished program, and the names of the calls that dgcx made."""
    shim = build_c("failing_calls.c", "-shared", "-fPIC", "-ldl")
    settings = {"FAIL_FIRST": first, "FAIL_LAST": last, "FAIL_LOG": "calls"}
    settings["DGCX_OPTS"] = f"stats=1,mode={mode}"
    launcher = ["env", f"LD_PRELOAD={shim}", DGCX, "run", "--"]
    done = run([*launcher, program], env=settings, status=None)
    return done, Path("calls").read_text().split()


def ends_well_with_failures(program, first, last, mode):
    """Returns whether the program saw an OutOfMemoryError."""
    done, calls = run_with_failures(program, first, last, mode)
    where = f"call {first}, {calls[first - 1 : first]}: {done}"
    if "started" in done.stdout:
        assert done.returncode == 0 and "whole" in done.stdout, where
        return "after 0" not in done.stdout
    assert done.returncode == 126 and "cannot map memory" in done.stderr, where
    return False


@pytest.mark.parametrize("mode", ["stw", "concurrent"])
@pytest.mark.parametrize("duration", ["once", "from then on"])
def test_each_system_call_may_fail(duration, mode):
    if mode != "stw":
        need_tracking()
    program = LDC.build("under_faults.d")
    done, calls = run_with_failures(program, 0, 0, mode)
    assert done.stdout == "started\nwhole after 0 refusals\n" and "ran on dgcx" in done.stderr
    assert_cycles_ran(mode, done.stderr)
    assert set(calls) >= (KINDS if mode == "stw" else KINDS | TRACKING_KINDS)
    assert "pthread_create" in calls or "marking threads: 1" in done.stderr
    refusals = sum(
        ends_well_with_failures(program, number, number if duration == "once" else FOR_EVER, mode)
        for number in range(1, len(calls) + 1)
    )
    assert refusals > 0
    print(f"# {len(calls)} calls, {refusals} runs with an OutOfMemoryError")


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_a_collection_may_come_at_every_instruction_of_an_allocation(compiler):
    if platform.machine() != "x86_64":
        raise Skip("single-stepping needs the x86 trap flag")
    program = compiler.build("stepping.d")
    for case in cases_of(program):
        steps = int(on_dgcx([program, case], settings="verify=1,poison=1").stdout.split()[0])
        assert steps > 20, case
