"""Resident memory, limits and alignment."""

import os
import re

from harness import COMPILERS, LDC, NEWEST_LDC, main, need, on_dgcx, test
from modes import MODES, assert_cycles_ran, need_tracking


def figure(text, label):
    return int(re.search(rf"{label}: (\d+)", text).group(1))


def heavy(mode, settings=""):
    done = on_dgcx([LDC.build("memory.d"), "heavy"], settings=f"mode={mode},{settings}")
    if mode != "auto":  # Which goes by how long its pauses take.
        assert_cycles_ran(mode, done.stderr)
    return figure(done.stdout, "peak"), figure(done.stderr, "collections")


@test(["idleAfterSpike", "idleAfterFree", "idleInAChild"], [LDC, NEWEST_LDC])
def free_pages_go_back_and_the_thread_ends(case, compiler):
    on_dgcx([compiler.build("memory.d"), case, "--DRT-gcopt=parallel:0"], settings="mode=stw")


@test()
def a_small_program_stays_single_threaded():
    on_dgcx([LDC.build("memory.d"), "small"], settings="mode=auto")


@test(["auto", "stw", *MODES])
def a_program_stays_under_its_limit(mode):
    if mode in MODES:
        need_tracking()
    peak, _ = heavy(mode, "limit=512M")
    assert 300 < peak < 512, peak


@test()
def a_limit_below_the_live_data_does_not_thrash():
    peak, usual = heavy("stw")
    assert peak > 512, "the workload must need the limit"
    limited_peak, collections = heavy("stw", "limit=200M")
    assert 300 < limited_peak < peak and collections < 4 * usual, (limited_peak, collections)


@test()
def one_cpu_gets_no_marking_thread():
    pinned = [need("taskset"), "-c", min(os.sched_getaffinity(0))]
    done = on_dgcx([*pinned, LDC.build("scenarios.d"), "garbage"])
    assert figure(done.stderr, "marking threads") == 1


@test(COMPILERS)
def over_aligned_types_are_aligned(compiler):
    on_dgcx([compiler.build("memory.d"), "aligned"])


main()
