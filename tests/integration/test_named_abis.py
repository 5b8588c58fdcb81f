"""The archives that define each ABI's own names, and the C API."""

from pathlib import Path

import pytest
from harness import (
    BUILD,
    COMPILERS,
    DGCX,
    GDC,
    LDC,
    LIBRARY,
    SOURCE,
    build_c,
    c_flags,
    cases_of,
    on_dgcx,
    run,
)


def linked(*command, **options):
    return on_dgcx(command, preload=False, **options)


@pytest.mark.parametrize("runtime", ["shared", "static"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_phobos_archive_replaces_the_runtimes_collector(compiler, runtime):
    flags = compiler.dgcx_flags("--abi", "phobos")
    if runtime == "static" and compiler.version >= 2112:
        # Its thread modules pull in the stock definitions. That must not pass in silence.
        objects = [compiler.compile("contract.d"), compiler.compile("support.d")]
        assert "multiple definition" in run([compiler.path, *objects, *flags], status=1).stderr
        return
    for source in ("contract.d", "threads.d"):
        program = compiler.build(source, *flags, static=runtime == "static")
        assert " T gc_malloc\n" in run(["nm", program]).stdout
        for case in cases_of(program):
            linked(program, case)


@pytest.mark.parametrize("compiler", [LDC, GDC])
def test_the_phobos_archive_honours_gcopt(compiler):
    program = compiler.build("scenarios.d", *compiler.dgcx_flags("--abi", "phobos"), static=True)
    assert linked(program, "shutdown", "--DRT-gcopt=cleanup:none").stdout == ""
    assert linked(program, "shutdown", "--DRT-gcopt=cleanup:finalize").stdout.count("\n") == 101
    assert "collections: 1," in linked(program, "garbage", "--DRT-gcopt=disable:1").stderr


def test_a_preloaded_copy_stands_aside():
    program = LDC.build("scenarios.d", *LDC.dgcx_flags("--abi", "phobos"))
    assert on_dgcx([program, "garbage"]).stderr.count("dgcx: scenarios") == 1


def test_better_c_programs_get_a_collector():
    flags = LDC.dgcx_flags("--abi", "phobos")
    run([LDC.path, "-betterC", LDC.compile("better_c.d", "-betterC"), *flags, "-of=program"])
    assert "with no druntime" in linked("./program").stderr


@pytest.mark.parametrize("abi", ["phobos", "tango"])
def test_threads_work_by_name(abi):
    linked(build_c("by_name.c", f"-D{abi.upper()}", *c_flags("--abi", abi)))


def real_tango_flags():
    for_dmd = run([DGCX, "flags", "--abi", "tango", "dmd"]).stdout.split()
    return ["-Wl," + flag.removeprefix("-L") for flag in for_dmd]


@pytest.mark.parametrize("form", ["object", "archive"])
def test_a_tango_runtime_keeps_its_own_threads(form):
    flags = real_tango_flags() if form == "object" else c_flags("--abi", "tango")
    flags += ["-pthread", "-fno-omit-frame-pointer"]
    program = build_c(
        "tango_host.c", SOURCE / "tests/integration/programs/tango_exception.c", *flags
    )
    env = {"THROWS_ARE_WRAPPED": 1} if form == "object" else {}
    finalized_at_each_cleanup_level = [linked(program, level, env=env).stdout for level in "012"]
    assert finalized_at_each_cleanup_level == ["0\n", "1\n", "2\n"]


def missing_tango_hooks(path):
    symbols = run(["nm", "--undefined-only", "--format=just-symbols", path]).stdout.split()
    names = [symbol.removeprefix("__real_") for symbol in symbols]
    return [name for name in names if name.startswith(("rt_", "on"))]


def test_tango_hooks_are_taken_from_an_archive_with_a_member_for_each():
    hooks = missing_tango_hooks(BUILD / "parts/dgcx-tango.o")
    assert "rt_attachDisposeEvent" in hooks
    for hook in hooks:
        Path(f"{hook}.c").write_text(f"void {hook}(void) {{}}\n")
        run(["cc", "-c", f"{hook}.c"])
        run(["ar", "rcs", "runtime.a", f"{hook}.o"])
    run(["cc", "-r", "-nostdlib", *real_tango_flags(), "runtime.a", "-o", "linked.o"])
    assert missing_tango_hooks("linked.o") == []


def test_the_tango_object_has_all_31_functions_and_no_thread_function():
    lines = run(["nm", "--defined-only", "-g", BUILD / "parts/dgcx-tango.o"]).stdout.splitlines()
    names = [line.split()[-1] for line in lines]
    assert sum(name.startswith("gc_") for name in names) == 31
    assert not any(name.startswith("thread_") for name in names)


@pytest.mark.parametrize("form", ["archive", "shared", "static"])
def test_the_example_runs(form):
    shared = [LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"]
    flags = {"archive": c_flags(), "shared": shared, "static": ["-static", *c_flags()]}[form]
    words = linked(build_c(SOURCE / "examples/list.c", *flags)).stdout.split()
    assert words[1] == "49995000000;" and int(words[-2]) < 16


def test_the_tls_of_a_library_loaded_later_is_a_root():
    library = build_c("c_scenarios.c", "-DLIBRARY", "-shared", "-fPIC")
    linked(build_c("c_scenarios.c", *c_flags()), "tls", library)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_d_programs_can_call_the_c_api(compiler):
    program = compiler.build("c_api_from_d.d", *compiler.dgcx_flags())
    linked(program)
    on_dgcx([program])
    run([program], env={"DGCX_OPTS": "gc=stock"}, status=3)


@pytest.mark.parametrize("abi", ["phobos", "tango"])
def test_threads_can_be_suspended_before_the_collector_starts(abi):
    run([build_c("suspend_first.c", BUILD / f"libdgcx-{abi}.a")])
