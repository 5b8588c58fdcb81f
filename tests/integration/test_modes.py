"""Generational and concurrent collection under real runtimes and the real kernel."""

import platform
import re
from pathlib import Path

import pytest
from harness import (
    COMPILERS,
    DGCX,
    GDC,
    LDC,
    NEWEST_LDC,
    Skip,
    build_c,
    c_flags,
    cases_of,
    need,
    on_dgcx,
    run,
)
from modes import (
    MODES,
    NO_TRACKING,
    NO_TWIN,
    assert_cycles_ran,
    c_program,
    can_track,
    cycles,
    lacks,
    need_tracking,
    need_twin,
)

CHECKS = "verify=1,checksum=1,poison=1"
CANNOT_CONFINE = 77


def test_dgcx_tracks_writes_just_where_the_probe_can():
    summary = on_dgcx([c_program()], preload=False, settings="mode=concurrent").stderr
    assert f"write tracking: {'on' if can_track() else 'refused'}" in summary, summary


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_no_pointer_can_hide(compiler, mode):
    need_tracking()
    program = compiler.build("tracking.d")
    Path("library.so").symlink_to(
        compiler.link("library.so", [compiler.compile("library.d")], "-shared")
    )
    for case in cases_of(program):
        done = on_dgcx([program, case], settings=f"mode={mode},{CHECKS}")
        minor, concurrent = cycles(done)[-1]
        assert minor > 3 and (concurrent > 0) == (mode == "concurrent"), f"{case}\n{done.stderr}"
        assert "refused" not in done.stderr, done.stderr


def test_each_child_of_a_fork_tracks_its_own_writes():
    need_tracking()
    program = LDC.build("tracking.d")
    parent_only = on_dgcx([program, "forksComeAtAnyMoment"], settings="mode=concurrent")
    assert len(cycles(parent_only)) == 13 == parent_only.stderr.count("write tracking: on")
    assert_cycles_ran("concurrent", parent_only.stderr)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("source", ["contract.d", "beyond_stock.d", "threads.d"])
def test_the_other_programs_pass_in_mode_concurrent(source, compiler):
    need_tracking()
    program = compiler.build(source)
    # The cases of threads.d allocate too little to bring on cycles by themselves.
    settings = f"mode=concurrent,verify=1,stress={1000 if source == 'threads.d' else 0}"
    runs = [on_dgcx([program, case], settings=settings) for case in cases_of(program)]
    assert_cycles_ran("concurrent", "".join(done.stderr for done in runs))


@pytest.mark.parametrize("mode", MODES)
def test_a_runtime_may_be_unloaded_during_a_cycle(mode):
    need_tracking()
    command = [build_c("plugin_host.c", "-ldl"), LDC.build("plugin.d", "-shared")]
    done = on_dgcx(command, settings=f"mode={mode},{CHECKS}")
    assert done.stdout == "111", done
    assert_cycles_ran(mode, done.stderr)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("abi", ["phobos", "tango"])
def test_the_named_abis_have_the_modes_too(abi, mode):
    need_tracking()
    program = build_c("by_name.c", f"-D{abi.upper()}", *c_flags("--abi", abi))
    done = on_dgcx([program], preload=False, settings=f"mode={mode},stress=3000,{CHECKS}")
    assert_cycles_ran(mode, done.stderr)


@pytest.mark.parametrize("mode", ["stw", *MODES, "auto"])
def test_the_c_api_asks_for_a_minor_collection(mode):
    need_tracking()
    done = on_dgcx([c_program()], preload=False, settings=f"mode={mode},{CHECKS}")
    assert done.stdout == ("minor\n" if mode in MODES else "full\n")
    assert cycles(done) == ([(1, 0)] if mode in MODES else []), done.stderr


def test_an_idle_program_is_left_in_peace():
    need_tracking()
    done = on_dgcx([c_program(), "idle"], preload=False, settings="mode=concurrent")
    assert_cycles_ran("concurrent", done.stderr)


@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_gcopt_fork_selects_concurrent_unless_a_mode_is_named(compiler):
    need_tracking()
    command = [compiler.build("scenarios.d"), "garbage", "--DRT-gcopt=fork:1"]
    for settings, mode, tracking in (("", "concurrent", "on"), ("mode=stw", "stw", "off")):
        summary = on_dgcx(command, settings=settings).stderr
        assert f"mode: {mode}; write tracking: {tracking}" in summary, summary
        assert_cycles_ran(mode, summary)


def assert_refused(command, reason, has_twin=False):
    done = run(command, env={"DGCX_OPTS": "mode=generational"}, status=None)
    if done.returncode == CANNOT_CONFINE:
        raise Skip("this system does not allow that confinement")
    assert (done.returncode, done.stdout) == (0, "full\n"), done
    assert re.fullmatch(
        f"dgcx: running in mode stw, not generational: .*{reason}.*\n", done.stderr
    ), done
    summary = run(command, env={"DGCX_OPTS": "mode=concurrent,stats=1"}).stderr
    refused = "mode: stw, not concurrent; write tracking: refused"
    assert re.search(f"{'tracker: fork' if has_twin else refused}, since .*{reason}", summary)


REASONS = {
    "old-kernel": "older than 6.8.10",
    "refusing": "userfaultfd is not available",
    "killing": "seccomp filter",
    "no-proc": "/proc is not mounted",
}


@pytest.mark.parametrize("how", REASONS)
def test_a_confined_program_has_no_minor_collections(how):
    need_tracking()
    has_twin = NO_TWIN not in lacks(build_c("confined.c"), how)
    assert_refused([build_c("confined.c"), how, c_program()], REASONS[how], has_twin)
    assert NO_TRACKING in lacks(build_c("confined.c"), how)


def test_a_harmless_filter_is_no_obstacle():
    need_tracking()
    command = [build_c("confined.c"), "harmless", c_program()]
    assert on_dgcx(command, preload=False, settings="mode=concurrent").stdout == "minor\n"


def test_the_device_serves_where_the_system_call_is_refused():
    launcher = [build_c("confined.c"), "device-only"]
    if NO_TRACKING in lacks(*launcher):
        raise Skip("this system does not offer /dev/userfaultfd")
    done = on_dgcx([*launcher, c_program()], preload=False, settings="mode=concurrent")
    assert done.stdout == "minor\n" and "tracker: userfaultfd" in done.stderr, done


def test_a_program_that_drops_its_privileges_runs_in_mode_stw():
    need_tracking()
    assert_refused([c_program(), "unprivileged"], "may not read its own pagemap")


@pytest.mark.parametrize("emulator", ["valgrind", pytest.param("qemu", marks=pytest.mark.heavy)])
def test_so_does_an_emulated_one(emulator):
    need_tracking()
    if emulator == "qemu":
        launcher = [need(f"qemu-{platform.machine()}")]
    else:
        launcher = [need("valgrind"), "--tool=none", "--log-file=log"]
    assert_refused(
        [build_c("confined.c"), "no-device", *launcher, c_program()], "userfaultfd is not available"
    )


def test_a_refusal_is_reported_only_to_those_who_asked():
    need_twin()
    launcher = [build_c("confined.c"), "refusing", DGCX, "run", "--"]
    command = [*launcher, LDC.build("scenarios.d"), "garbage"]
    assert run([*command, "--DRT-gcopt=fork:1"]).stderr == ""
    command = ["env", "DGCX_OPTS=tracker=userfaultfd", *command]
    assert run(command).stderr == ""
    assert run([*command, "--DRT-gcopt=fork:1"]).stderr.count("not concurrent") == 1
