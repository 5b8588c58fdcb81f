"""The collector when system calls fail, and when a thread is stopped at the worst moment."""

import platform
from pathlib import Path

from harness import DGCX, LDC, NEWEST_LDC, Skip, build_c, cases_of, main, on_dgcx, run, test

FOR_EVER = 1 << 60
KINDS = {"mmap", "mremap", "munmap", "mprotect", "madvise", "membarrier"}


def run_with_failures(program, first, last):
    """Returns the finished program, and the names of the calls that dgcx made."""
    shim = build_c("failing_calls.c", "-shared", "-fPIC", "-ldl")
    settings = {"FAIL_FIRST": first, "FAIL_LAST": last, "FAIL_LOG": "calls", "DGCX_OPTS": "stats=1"}
    launcher = ["env", f"LD_PRELOAD={shim}", DGCX, "run", "--"]
    done = run([*launcher, program], env=settings, status=None)
    return done, Path("calls").read_text().split()


@test(["once", "from then on"])
def each_system_call_may_fail(duration):
    program = LDC.build("under_faults.d")
    done, calls = run_with_failures(program, 0, 0)
    assert done.stdout == "started\nwhole after 0 refusals\n" and "ran on dgcx" in done.stderr
    assert set(calls) >= KINDS
    assert "pthread_create" in calls or "marking threads: 1" in done.stderr
    refusals = 0
    for number, name in enumerate(calls, 1):
        done, _ = run_with_failures(program, number, number if duration == "once" else FOR_EVER)
        where = f"call {number}, {name}: status {done.returncode}\n{done.stdout}{done.stderr}"
        if "started" in done.stdout:
            assert done.returncode == 0 and "whole" in done.stdout, where
            refusals += "after 0" not in done.stdout
        else:
            assert done.returncode == 126 and "cannot map memory" in done.stderr, where
    assert refusals > 0
    print(f"# {len(calls)} calls, {refusals} runs with an OutOfMemoryError")


@test([LDC, NEWEST_LDC])
def a_collection_may_come_at_every_instruction_of_an_allocation(compiler):
    if platform.machine() != "x86_64":
        raise Skip("single-stepping needs the x86 trap flag")
    program = compiler.build("stepping.d")
    for case in cases_of(program):
        steps = int(on_dgcx([program, case], settings="verify=1,poison=1").stdout.split()[0])
        assert steps > 20, case


main()
