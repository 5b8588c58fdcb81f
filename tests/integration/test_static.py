"""Programs whose runtime is static and not exported, and DMD's conventions."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import (
    COMPILERS,
    DGCX,
    DMD,
    GDC,
    IN_USE,
    LDC,
    LIBRARY,
    NEWEST_LDC,
    Skip,
    build_c,
    cases_of,
    need,
    on_dgcx,
    run,
)
from modes import MODES, assert_cycles_ran, need_tracking
from records import dgcx, recorded, waiting

STATIC = [*(compiler for compiler in COMPILERS if compiler.has_static_runtime), DMD]
STATS = {"DGCX_OPTS": "stats=1"}
PRELOAD = {"LD_PRELOAD": LIBRARY, **STATS}
BUILD_ID, NO_BUILD_ID = "--build-id", "--build-id=none"


def hidden(compiler, source, *flags):
    return compiler.build(source, *flags, *compiler.linker("--gc-sections"), static=True)


def stripped_copy(*flags):
    """Leaves `program`, and its symbols in `symbols`."""
    shutil.copy(hidden(LDC, "scenarios.d", *LDC.linker(*flags)), "program")
    run(["objcopy", "--only-keep-debug", "program", "symbols"])
    run(["strip", "program"])


def assert_stays_on_stock_and_says(reason, *command):
    assert reason in dgcx("run", "--", *command, status=126).stderr
    assert reason in dgcx("doctor", command[0], status=1).stdout
    child = run(command, env=PRELOAD).stderr
    assert "keeps its own collector" in child and reason in child and child.count("\n") == 1, child


@pytest.mark.parametrize("compiler", STATIC)
@pytest.mark.parametrize(
    "source", ["contract.d", "beyond_stock.d", "threads.d", "like_stock.d", "hazards.d"]
)
def test_a_hidden_runtime_is_served_in_full(source, compiler):
    program = hidden(compiler, source)
    for case in cases_of(program):
        assert "stopped by: dgcx; blocking regions: on" in on_dgcx([program, case]).stderr


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("compiler", [NEWEST_LDC, DMD])
def test_so_it_is_in_each_mode(compiler, mode):
    need_tracking()
    settings = f"mode={mode},stress=20000,poison=1"
    done = on_dgcx([recorded(compiler, static=True), "leaks"], settings=settings)
    assert_cycles_ran(mode, done.stderr)


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC, DMD])
def test_it_has_profiles_and_snapshots(compiler):
    program = recorded(compiler, static=True)
    assert "recorded.Kept" in dgcx("profile", "--sample=32K", "--", program, "leaks").stdout
    with waiting("run", "--snapshots", program, "leaksAndWaits") as process:
        for _ in range(2):
            text = dgcx("heap", process.pid, "--why", "Kept").stdout
            assert "in 20,000 blocks, held by the global recorded.hoard" in text, text


@pytest.mark.parametrize("compiler", STATIC)
def test_it_runs_out_of_memory_and_is_known_to_the_doctor(compiler):
    program = hidden(compiler, "scenarios.d")
    done = on_dgcx([program, "fillTheHeap"], settings="max_heap=64M")
    version = re.search(r"with (druntime .*)", done.stderr)[1]
    text = dgcx("doctor", program).stdout
    assert f"{version}, linked statically" in text and "can be preloaded" in text, text


@pytest.mark.parametrize(
    "flag", ["-no-pie", "-pie", "-flto", "-fuse-ld=gold", "-Wl,--exclude-libs=ALL"]
)
def test_any_way_of_linking_will_do(flag):
    program = GDC.build(
        "scenarios.d", flag, static=True, compile_flags=["-flto"] * (flag == "-flto")
    )
    on_dgcx([program, "garbage"])


def test_any_way_of_starting_will_do():
    command = [hidden(LDC, "scenarios.d"), "hello"]
    assert IN_USE in run(command, env=PRELOAD).stderr
    on_dgcx(["sh", "-c", '"$@"; true', "sh", *command])
    assert run(command, env={**PRELOAD, "DGCX_OPTS": "gc=stock"}).stderr == ""
    # The kernel then takes the loader for the program.
    loader = re.search(r"interpreter: (.*)\]", run(["readelf", "-lW", command[0]]).stdout)[1]
    on_dgcx([loader, *command])


@pytest.mark.parametrize("folder", [".", ".debug"])
@pytest.mark.parametrize("flag", [BUILD_ID, NO_BUILD_ID])
def test_a_debug_link_serves_if_it_leads_to_the_right_file(flag, folder):
    stripped_copy(flag)
    run(["objcopy", "--add-gnu-debuglink=symbols", "program"])
    os.makedirs(folder, exist_ok=True)
    os.rename("symbols", f"{folder}/symbols")
    os.mkdir("bin")
    os.symlink("../program", "bin/link")
    on_dgcx(["bin/link", "hello"])
    other = hidden(LDC, "contract.d", *LDC.linker(flag))
    run(["objcopy", "--only-keep-debug", other, f"{folder}/symbols"])
    assert_stays_on_stock_and_says("stripped", "./program", "hello")


def test_a_debug_file_is_found_by_build_id():
    if run([need("unshare"), "-rm", "test", "-d", "/usr/lib/debug"], status=None).returncode != 0:
        raise Skip("no mount namespace can be made, or there is no /usr/lib/debug")
    stripped_copy(BUILD_ID)
    number = re.search(r"Build ID: (\w+)", run(["readelf", "-n", "program"]).stdout)[1]
    os.renames("symbols", f"debug/.build-id/{number[:2]}/{number[2:]}.debug")
    script = 'mount --bind debug /usr/lib/debug && "$0" run ./program hello'
    assert IN_USE in run(["unshare", "-rm", "sh", "-c", script, DGCX], env=STATS).stderr


def test_a_stripped_or_truncated_program_is_refused():
    stripped_copy(BUILD_ID)
    assert "dgcx flags" in dgcx("run", "./program", status=126).stderr
    assert_stays_on_stock_and_says("stripped", "./program", "hello")
    shutil.copy(hidden(LDC, "scenarios.d"), "program")
    os.truncate("program", Path("program").stat().st_size - 5000)
    assert_stays_on_stock_and_says("stripped", "./program", "hello")


def test_a_stripped_program_that_exports_its_runtime_is_served():
    stripped_copy("--export-dynamic")
    on_dgcx(["./program", "hello"])


@pytest.mark.parametrize("flag", ["--exclude-libs=ALL", "-Bsymbolic"])
def test_a_plugin_with_a_private_runtime_says_so(flag):
    plugin = NEWEST_LDC.build("plugin.d", "-shared", *NEWEST_LDC.linker(flag), static=True)
    host = build_c("plugin_host.c", "-ldl")
    done = dgcx("run", host, plugin)
    assert done.stdout == run([host, plugin]).stdout
    (line,) = set(done.stderr.splitlines())  # The host loads it several times.
    assert f"{plugin} keeps its own collector" in line and "private copy of the D runtime" in line


def test_dmds_conventions_and_aligned_requests_are_met():
    assert "under DMD with druntime 2.113" in on_dgcx([build_c("dmd_host.c")]).stderr


@pytest.mark.parametrize(
    "change", [("-DMETHODS=42", "other methods"), ("-DSETTINGS=9", "other settings")]
)
def test_a_runtime_of_the_future_is_not_guessed_at(change):
    assert_stays_on_stock_and_says(change[1], build_c("dmd_host.c", change[0]))


@pytest.mark.parametrize("way", ["preloaded", "linked", "linked-static"])
@pytest.mark.parametrize("source", ["contract.d", "beyond_stock.d", "threads.d"])
def test_dmd_is_served_in_the_other_ways_too(source, way):
    flags = DMD.dgcx_flags() if way != "preloaded" else []
    program = DMD.build(source, *flags, static=way == "linked-static")
    for case in cases_of(program):
        assert "stopped by: dgcx" in on_dgcx([program, case], preload=way == "preloaded").stderr
