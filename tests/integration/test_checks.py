"""The checking modes, under real runtimes."""

import re

from harness import COMPILERS, GDC, LDC, NEWEST_LDC, SOURCE, cases_of, main, on_dgcx, run, test

ALL_CHECKS = "verify=1,poison=1"


def collections_in(done):
    return int(re.search(r"collections: (\d+)", done.stderr).group(1))


@test([LDC, GDC])
def stress_and_poison_expose_a_pointer_in_malloc_memory(compiler):
    program = compiler.build(str(SOURCE / "examples/hidden_pointer.d"))
    right = " ".join(["65"] * 8) + "\n"
    assert run([program]).stdout == on_dgcx([program]).stdout == right
    assert "dbdbdbdbdbdbdbdb" in on_dgcx([program], settings="stress=1,poison=1").stdout
    assert on_dgcx([program, "fixed"], settings=f"stress=1,{ALL_CHECKS}").stdout == right


@test(COMPILERS)
def correct_programs_pass_every_check(compiler):
    program = compiler.build("scenarios.d")
    done = on_dgcx([program, "littleGarbage"], settings=f"stress=1000,{ALL_CHECKS}")
    assert 50 <= collections_in(done) <= 55


@test([LDC, NEWEST_LDC])
def threads_pass_every_check(compiler):
    program = compiler.build("threads.d")
    for case in cases_of(program):
        on_dgcx([program, case], settings=ALL_CHECKS)


main()
