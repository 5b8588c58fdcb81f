"""DGCX_OPTS and the runtime's gcopt."""

import os
import re

from harness import COMPILERS, DGCX, IN_USE, LDC, NEWEST_LDC, SOURCE, Skip, main, on_dgcx, run, test


def figure(done, label):
    return int(re.search(rf"{label}: (\d+)", done.stderr).group(1))


def collections(program, gcopt="", settings=""):
    done = on_dgcx([program, "garbage", f"--DRT-gcopt={gcopt}"], settings=settings)
    return figure(done, "collections")


@test(COMPILERS)
def gcopt_steers_collections(compiler):
    program = compiler.build("scenarios.d")
    usual = collections(program, "minPoolSize:8 maxPoolSize:32 incPoolSize:2")
    assert usual > 5
    assert collections(program, "disable:1") == 1  # At exit.
    assert collections(program, "initReserve:400") == 1
    assert 1 < collections(program, "heapSizeFactor:8") < usual
    assert 1 < collections(program, settings="min_growth = 64 MiB") < usual


@test(COMPILERS[1:])
def gcopt_limits_marking_threads(compiler):
    if len(os.sched_getaffinity(0)) < 2:
        raise Skip("only one CPU")
    command = [compiler.build("scenarios.d"), "garbage"]
    assert figure(on_dgcx([*command, "--DRT-gcopt=parallel:0"]), "marking threads") == 1
    assert figure(on_dgcx([*command, "--DRT-gcopt=parallel:1"]), "marking threads") == 2


@test(COMPILERS, ["preloaded", "linked"])
def dgcx_wins_over_a_compiled_choice(compiler, way):
    version = ("-fversion=" if compiler.is_gdc else "-d-version=") + "ChoosesConservative"
    flags = compiler.dgcx_flags() if way == "linked" else []
    program = compiler.build("scenarios.d", *flags, compile_flags=[version])
    done = on_dgcx([program, "hello"], preload=way == "preloaded")
    assert "GC summary:" in done.stdout, "the program's other settings must stand"


@test()
def the_command_line_can_still_choose():
    command = [DGCX, "run", LDC.build("scenarios.d"), "hello", "--DRT-gcopt=gc:conservative"]
    assert "not in use" in run(command, env={"DGCX_OPTS": "stats=1"}).stderr


@test()
def gc_stock_switches_dgcx_off():
    linked = LDC.build("scenarios.d", *LDC.dgcx_flags())
    for command in ([linked], [DGCX, "run", LDC.build("scenarios.d", static=True)]):
        done = run([*command, "hello", "--DRT-gcopt=profile:1"], env={"DGCX_OPTS": "GC = Stock"})
        assert "Total mark time" in done.stdout and done.stderr == ""


@test()
def nothing_is_printed_unless_asked():
    done = run([DGCX, "run", LDC.build("scenarios.d"), "garbage"])
    assert done.stdout + done.stderr == ""
    assert on_dgcx([LDC.build("scenarios.d"), "hello"]).stderr.startswith("dgcx:")


@test([LDC, NEWEST_LDC])
def a_program_that_never_allocates_gets_a_summary(compiler):
    program = compiler.build("scenarios.d", *compiler.linker("--export-dynamic"), static=True)
    assert "heap: 0.0 MiB allocated" in on_dgcx([program]).stderr


@test()
def a_bad_setting_is_named():
    env = {"DGCX_OPTS": "stats=1,max_heap=lots"}
    refused = run([DGCX, "run", "true"], env=env, status=125)
    assert "'lots' for max_heap; give a size" in refused.stderr
    warned = run([LDC.build("scenarios.d", *LDC.dgcx_flags()), "hello"], env=env)
    assert "'lots' for max_heap" in warned.stderr and IN_USE in warned.stderr


@test()
def the_manual_lists_the_table():
    listed = re.findall(
        r"^  (\w+) \((.*); default (.*)\)\n +(.*)$", run([DGCX, "--help"]).stdout, re.MULTILINE
    )
    rows = "".join(f"| `{k}` | {v} | `{default}` | {text} |\n" for k, v, default, text in listed)
    assert len(listed) >= 5
    assert f"---|\n{rows}\n" in (SOURCE / "docs/options.md").read_text(), f"It should hold:\n{rows}"


main()
