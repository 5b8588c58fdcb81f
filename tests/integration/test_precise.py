"""Precise scanning of the heap."""

import pytest
from harness import COMPILERS, GDC, LDC, NEWEST_LDC, cases_of, on_dgcx, run
from modes import need_tracking
from records import dgcx

OLDEST, *WITH_BITMAPS = COMPILERS
MOST_DECOYS = 190


def decoys_freed(program, case, *arguments, **options):
    return int(on_dgcx([program, case, *arguments], **options).stdout)


@pytest.mark.parametrize("mode", ["stw", "generational,stress=3000", "concurrent,stress=3000"])
@pytest.mark.parametrize("compiler", WITH_BITMAPS)
def test_pointers_keep_their_blocks_and_integers_do_not(compiler, mode):
    if mode != "stw":
        need_tracking()
    program = compiler.build("precise.d")
    for case in cases_of(program):
        freed = decoys_freed(program, case, settings=f"precise=1,verify=1,poison=1,mode={mode}")
        if freed < MOST_DECOYS and not case.startswith("whole"):
            # Some runtimes name no type for these, and then stock keeps them too.
            assert int(run([program, case, "--DRT-gcopt=gc:precise"]).stdout) <= freed, case
            assert case == "tables", case


@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_it_is_off_until_gcopt_asks(compiler):
    linked = compiler.build("precise.d", *compiler.dgcx_flags(), static=True)
    hidden = compiler.build("precise.d", static=True)
    for program in (compiler.build("precise.d"), hidden, linked):
        for preload in {True, program != linked}:
            assert decoys_freed(program, "objects", preload=preload) == 0
            freed = decoys_freed(program, "objects", "--DRT-gcopt=gc:precise", preload=preload)
            assert freed > MOST_DECOYS, program


def test_a_runtime_without_bitmaps_stays_conservative():
    assert decoys_freed(OLDEST.build("precise.d"), "objects", settings="precise=1") == 0


def test_a_snapshot_follows_no_integer():
    command = ["heap", "--", LDC.build("precise.d"), "objects"]
    assert "precise.Decoy" in dgcx(*command).stdout
    text = dgcx(*command, env={"DGCX_OPTS": "precise=1"}).stdout
    assert "precise.Kept" in text and "precise.Decoy" not in text
