"""dgcx's short cuts for the runtime's hooks do just what the hooks would."""

from pathlib import Path

import pytest
from harness import COMPILERS, DGCX, LDC, NEWEST_LDC, build_c, cases_of, on_dgcx, run

ON = "short cuts: on"
OLDEST = COMPILERS[0]


@pytest.mark.parametrize("compiler", COMPILERS[1:])
def test_every_hook_does_the_same_as_on_stock(compiler):
    program = compiler.build("hooks.d")
    for case in cases_of(program):
        expected = run([program, case]).stdout.splitlines()
        # Poison shows what was left unwritten, but a poisoned block is freed by another path.
        for settings in ("", "poison=1"):
            done = on_dgcx([program, case], settings=settings)
            assert ON in done.stderr
            assert done.stdout.splitlines() == expected, (case, settings)


def test_a_linked_program_has_them_too():
    assert ON in on_dgcx([LDC.build("hooks.d", *LDC.dgcx_flags()), "arrays"], preload=False).stderr


def test_the_oldest_runtime_and_a_static_one_keep_their_own():
    for program in (OLDEST.build("scenarios.d"), NEWEST_LDC.build("scenarios.d", static=True)):
        assert ON not in on_dgcx([program, "garbage"]).stderr


def test_a_program_that_replaces_one_is_not_passed_by():
    library = build_c("counting_malloc.c", "-shared", "-fPIC", "-ldl")
    command = [LDC.build("hooks.d"), "destructorsRunOnce"]
    done = on_dgcx(command, env={"LD_PRELOAD": library})
    assert ON not in done.stderr and int(Path("calls").read_text()) >= 10_000


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_nor_is_a_proxy(compiler):
    run([compiler.build("proxy.d")])
    run([DGCX, "run", "--", compiler.build("proxy.d")])


def test_nor_is_another_collector():
    command = [LDC.build("hooks.d"), "arrays"]
    on_it = run([DGCX, "run", "--", *command, "--DRT-gcopt=gc:conservative"])
    assert on_it.stdout == run(command).stdout
