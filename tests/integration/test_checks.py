"""The checking modes, under real runtimes."""

import re

import pytest
from harness import COMPILERS, GDC, LDC, NEWEST_LDC, SOURCE, cases_of, on_dgcx, run

ALL_CHECKS = "verify=1,poison=1"


def collections_in(done):
    return int(re.search(r"collections: (\d+)", done.stderr).group(1))


@pytest.mark.parametrize("compiler", [LDC, GDC])
def test_stress_and_poison_expose_a_pointer_in_malloc_memory(compiler):
    program = compiler.build(str(SOURCE / "examples/hidden_pointer.d"))
    right = " ".join(["65"] * 8) + "\n"
    assert run([program]).stdout == on_dgcx([program]).stdout == right
    assert "dbdbdbdbdbdbdbdb" in on_dgcx([program], settings="stress=1,poison=1").stdout
    assert on_dgcx([program, "fixed"], settings=f"stress=1,{ALL_CHECKS}").stdout == right


@pytest.mark.parametrize("compiler", COMPILERS)
def test_correct_programs_pass_every_check(compiler):
    program = compiler.build("scenarios.d")
    done = on_dgcx([program, "littleGarbage"], settings=f"stress=1000,{ALL_CHECKS}")
    assert 50 <= collections_in(done) <= 55


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_threads_pass_every_check(compiler):
    program = compiler.build("threads.d")
    for case in cases_of(program):
        on_dgcx([program, case], settings=ALL_CHECKS)
