"""DGCX_OPTS and the runtime's gcopt."""

import itertools
import json
import os
import re
from pathlib import Path

import pytest
from harness import COMPILERS, DGCX, IN_USE, LDC, NEWEST_LDC, SOURCE, Skip, on_dgcx, run


def figure(done, label, separator=": "):
    return int(re.search(rf"{label}{separator}(\d+)", done.stderr).group(1))


def collections(program, gcopt="", settings=""):
    done = on_dgcx([program, "garbage", f"--DRT-gcopt={gcopt}"], settings=settings)
    return figure(done, "collections")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_gcopt_steers_collections(compiler):
    program = compiler.build("scenarios.d")
    usual = collections(program, "minPoolSize:8 maxPoolSize:32 incPoolSize:2")
    assert usual > 5
    assert collections(program, "disable:1") == 1  # At exit.
    assert collections(program, "initReserve:400") == 1
    assert 1 < collections(program, "heapSizeFactor:8") < usual
    assert 1 < collections(program, settings="min_growth = 64 MiB") < usual


def test_a_factor_may_be_any_number():
    program = LDC.build("scenarios.d")

    def count(factor):
        return collections(program, f"heapSizeFactor:{factor}", "mode=stw,min_growth=4M")

    assert count(2) * 2 < count(0) == count(1)
    assert count("inf") == count("1e30") < 4


def test_heap_size_limit_is_a_soft_target_for_the_heap_alone():
    program = NEWEST_LDC.build("heap_size_limit.d", *NEWEST_LDC.linker("--export-dynamic"))

    def peak(mebibytes):
        done = on_dgcx([program, mebibytes], settings="mode=stw")
        return figure(done, "allocated, peak", " ")

    assert peak(1000) > 115
    assert 94 <= peak(100) <= 106
    assert 64 < peak(10) < 100


def test_an_unknown_cleanup_is_reported_and_does_nothing():
    program = LDC.build("scenarios.d", *LDC.dgcx_flags("--abi", "phobos"), static=True)
    done = run([program, "shutdown", "--DRT-gcopt=cleanup:all"])
    assert done.stdout == "" and "no cleanup:all" in done.stderr


@pytest.mark.parametrize("compiler", COMPILERS[1:])
def test_gcopt_limits_marking_threads(compiler):
    if len(os.sched_getaffinity(0)) < 2:
        raise Skip("only one CPU")
    command = [compiler.build("scenarios.d"), "garbage"]
    assert figure(on_dgcx([*command, "--DRT-gcopt=parallel:0"]), "marking threads") == 1
    assert figure(on_dgcx([*command, "--DRT-gcopt=parallel:1"]), "marking threads") == 2


@pytest.mark.parametrize("way", ["preloaded", "linked"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_dgcx_wins_over_a_compiled_choice(compiler, way):
    version = ("-fversion=" if compiler.is_gdc else "-d-version=") + "ChoosesConservative"
    flags = compiler.dgcx_flags() if way == "linked" else []
    program = compiler.build("scenarios.d", *flags, compile_flags=[version])
    done = on_dgcx([program, "hello"], preload=way == "preloaded")
    assert "GC summary:" in done.stdout, "the program's other settings must stand"


@pytest.mark.parametrize("way", ["preloaded", "linked"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_choice_may_have_an_equals_sign(compiler, way):
    flags = compiler.dgcx_flags() if way == "linked" else []
    on_dgcx([compiler.build("cases/gc_equals.d", *flags)], preload=way == "preloaded")


def with_rt_options(compiler, entries, qualifier="__gshared"):
    Path("options.d").write_text(
        f"extern (C) {qualifier} string[] rt_options = {json.dumps(entries)};".replace("u00", "x")
    )
    pic = "-fPIC" if compiler.is_gdc else "-relocation-model=pic"
    run([compiler.path, "-c", pic, "options.d", *compiler.output("options.o")])
    objects = [compiler.compile(name) for name in ("scenarios.d", "support.d")]
    return compiler.link("scenarios", [*objects, Path("options.o").resolve()])


SPELLINGS = [
    ["gcopt=\t\n\v\f\r gc:manual profile=1"],
    ["gcopt=profile:1 disable:0\tgc=manual"],
    ["gcopt=profile:1 disable:ngc:manual"],
    ["gcopt=profile:1 heapSizeFactor: 2.5e0gc:manual"],
    ["gcopt=help gc=manual profile:1"],
    ["gcopt=gc=conservative gc=manual", "oncycle=ignore", "gcopt=profile:1 gc:manual"],
    ["gcopt=profile:1 gc:manual misspelt:1"],
    ["gcopt=profile:1 gc:manual", "gcopt=disable"],
]


@pytest.mark.parametrize("compiler", [COMPILERS[0], LDC, NEWEST_LDC])
def test_a_choice_is_found_wherever_the_runtime_finds_it(compiler):
    old_only = [["gcopt=profile:1\tgc:manual"]] if compiler.version == 2076 else []
    for entries in SPELLINGS + old_only:
        command = [with_rt_options(compiler, entries), "hello"]
        stock, done = run(command), on_dgcx(command)
        assert "GC summary:" not in stock.stdout, f"{entries} does not choose the manual collector"
        assert "GC summary:" in done.stdout, f"{entries}: the other settings must stand"
        assert done.stderr.startswith(stock.stderr), "the runtime must still report mistakes"


@pytest.mark.parametrize("qualifier", ["const", "immutable"])
@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_dgcx_wins_over_a_read_only_choice(compiler, qualifier):
    program = with_rt_options(compiler, ["gcopt=gc:conservative"], f"__gshared {qualifier}")

    def protections(done):
        return re.findall(rf"^\S+ (\S+) .* {re.escape(str(program))}$", done.stdout, re.MULTILINE)

    command = [program, "showMappings"]
    stock = [mode for mode, _ in itertools.groupby(protections(run(command)))]
    assert [mode for mode, _ in itertools.groupby(protections(on_dgcx(command)))] == stock != []


def test_a_compiled_choice_of_precise_scanning_runs_on_dgcx():
    on_dgcx([with_rt_options(LDC, ["gcopt=gc:precise"]), "hello"])


def test_the_command_line_can_still_choose():
    command = [DGCX, "run", LDC.build("scenarios.d"), "hello", "--DRT-gcopt=gc:conservative"]
    assert "not in use" in run(command, env={"DGCX_OPTS": "stats=1"}).stderr


def test_gc_stock_switches_dgcx_off():
    linked = LDC.build("scenarios.d", *LDC.dgcx_flags())
    for command in ([linked], [DGCX, "run", LDC.build("scenarios.d", static=True)]):
        done = run([*command, "hello", "--DRT-gcopt=profile:1"], env={"DGCX_OPTS": "GC = Stock"})
        assert "Total mark time" in done.stdout and done.stderr == ""


def test_nothing_is_printed_unless_asked():
    done = run([DGCX, "run", LDC.build("scenarios.d"), "garbage"])
    assert done.stdout + done.stderr == ""
    assert on_dgcx([LDC.build("scenarios.d"), "hello"]).stderr.startswith("dgcx:")


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_a_program_that_never_allocates_gets_a_summary(compiler):
    program = compiler.build("scenarios.d", *compiler.linker("--export-dynamic"), static=True)
    assert "heap: 0.0 MiB allocated" in on_dgcx([program]).stderr


def test_a_bad_setting_is_named():
    env = {"DGCX_OPTS": "stats=1,max_heap=lots"}
    refused = run([DGCX, "run", "true"], env=env, status=125)
    assert "'lots' for max_heap; give a size" in refused.stderr
    warned = run([LDC.build("scenarios.d", *LDC.dgcx_flags()), "hello"], env=env)
    assert "'lots' for max_heap" in warned.stderr and IN_USE in warned.stderr


def test_the_manual_lists_the_table():
    listed = re.findall(
        r"^  (\w+) \((.*); default (.*)\)\n +(.*)$", run([DGCX, "--help"]).stdout, re.MULTILINE
    )
    rows = "".join(f"| `{k}` | {v} | `{default}` | {text} |\n" for k, v, default, text in listed)
    assert len(listed) >= 5
    assert f"---|\n{rows}\n" in (SOURCE / "docs/options.md").read_text(), f"It should hold:\n{rows}"
