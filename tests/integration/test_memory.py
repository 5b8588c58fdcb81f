"""Resident memory, limits and alignment."""

import os
import re

import pytest
from harness import COMPILERS, LDC, NEWEST_LDC, need, on_dgcx
from modes import MODES, assert_cycles_ran, need_tracking


def figure(text, label):
    return int(re.search(rf"{label}: (\d+)", text).group(1))


def on_one_cpu():
    return [need("taskset"), "-c", min(os.sched_getaffinity(0))]


def heavy(mode, settings=""):
    done = on_dgcx([LDC.build("memory.d"), "heavy"], settings=f"mode={mode},{settings}")
    if mode != "auto":  # Which goes by how long its pauses take.
        assert_cycles_ran(mode, done.stderr)
    return figure(done.stdout, "peak"), figure(done.stderr, "collections")


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
@pytest.mark.parametrize("case", ["idleAfterSpike", "idleAfterFree", "idleInAChild"])
def test_free_pages_go_back_and_the_thread_ends(case, compiler):
    on_dgcx([*on_one_cpu(), compiler.build("memory.d"), case], settings="mode=stw")


def test_a_small_program_stays_single_threaded():
    on_dgcx([LDC.build("memory.d"), "small"], settings="mode=auto")


@pytest.mark.parametrize("mode", ["auto", "stw", *MODES])
def test_a_program_stays_under_its_limit(mode):
    if mode in MODES:
        need_tracking()
    peak, _ = heavy(mode, "limit=512M")
    assert 300 < peak < 512, peak


def test_a_limit_below_the_live_data_does_not_thrash():
    peak, usual = heavy("stw")
    assert peak > 512, "the workload must need the limit"
    limited_peak, collections = heavy("stw", "limit=200M")
    assert 300 < limited_peak < peak and collections < 4 * usual, (limited_peak, collections)


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
@pytest.mark.parametrize("case", ["reserved", "sliding", "sleepingPool", "slowWorkers"])
def test_memory_follows_what_is_used(case, compiler):
    on_dgcx([compiler.build("guest.d"), case])


@pytest.mark.parametrize("mode", ["auto", "concurrent"])
def test_large_copies_do_not_outrun_the_collector(mode):
    on_dgcx([LDC.build("guest.d"), "copies"], settings=f"mode={mode}")


def test_arrays_that_are_freed_make_no_collection_due():
    assert figure(on_dgcx([LDC.build("guest.d"), "freed"]).stderr, "collections") < 5


def test_one_cpu_gets_no_marking_thread():
    done = on_dgcx([*on_one_cpu(), LDC.build("scenarios.d"), "garbage"])
    assert figure(done.stderr, "marking threads") == 1


@pytest.mark.parametrize("compiler", COMPILERS)
def test_over_aligned_types_are_aligned(compiler):
    on_dgcx([compiler.build("memory.d"), "aligned"])
