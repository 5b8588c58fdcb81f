"""The stopper under real runtimes."""

import os
import re
import signal
import subprocess
import time

import pytest
from harness import (
    COMPILERS,
    DGCX,
    GDC,
    LDC,
    NEWEST_LDC,
    SOURCE,
    build_c,
    c_flags,
    cases_of,
    on_dgcx,
    run,
)
from modes import MODES, assert_cycles_ran, need_tracking


@pytest.mark.parametrize("way", ["preloaded", "linked", "linked-static"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_dgcx_stops_the_runtimes_threads(compiler, way):
    flags = compiler.dgcx_flags() if way != "preloaded" else []
    program = compiler.build("threads.d", *flags, static=way == "linked-static")
    for case in cases_of(program):
        done = on_dgcx([program, case], preload=way == "preloaded")
        assert "stopped by: dgcx; blocking regions: on" in done.stderr, done.stderr


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_runtimes_stopper_still_serves(compiler):
    for source, case in (
        ("contract.d", "threadsAndFibers"),
        ("beyond_stock.d", "foreignThreadsAllocateAndAttach"),
        ("threads.d", "anAttachedThreadMayExitWithoutDetaching"),
    ):
        done = on_dgcx([compiler.build(source), case], settings="stopper=runtime")
        assert "stopped by: the runtime; blocking regions: off" in done.stderr


def test_the_wrappers_can_be_switched_off():
    done = on_dgcx([LDC.build("cases/eintr_wait.d")], settings="wrap_waits=0", status=1)
    assert "3 of 3 waits interrupted" in done.stdout


def test_a_fully_static_program_runs_without_regions():
    # In C, since Debian's D runtimes do not link into a fully static program.
    program = build_c(SOURCE / "examples/list.c", "-static", *c_flags())
    done = on_dgcx([program], preload=False)
    assert "stopped by: dgcx; blocking regions: off" in done.stderr


def start_deaf_program():
    return subprocess.Popen(
        [build_c("c_scenarios.c", *c_flags()), "deaf"],
        env={**os.environ, "DGCX_OPTS": "signal=RTMIN+5"},
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_a_deaf_thread_is_named_and_waited_for():
    with start_deaf_program() as program:
        line = program.stderr.readline()
        assert f"(deaf) to stop on signal {signal.SIGSTKFLT:d}: it has the signal masked" in line
        assert program.communicate("x")[1] == "" and program.returncode == 0


def test_time_spent_stopped_raises_no_alarm():
    with start_deaf_program() as program:
        tasks = f"/proc/{program.pid}/task"
        while not re.search(
            r"SigPnd:\t0*[1-9a-f]", run(["sh", "-c", f"cat {tasks}/*/status"]).stdout
        ):
            time.sleep(0.01)
        program.send_signal(signal.SIGSTOP)
        time.sleep(4)
        program.send_signal(signal.SIGCONT)
        time.sleep(0.1)
        assert program.communicate("x")[1] == "" and program.returncode == 0


@pytest.mark.parametrize("mode", ["stw", *MODES])
@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_soak(compiler, mode):
    if mode != "stw":
        need_tracking()
    seconds = int(os.environ.get("DGCX_SOAK_SECONDS", "3"))
    # Without stress, so small a heap would seldom begin a concurrent cycle.
    stress, patience = (500, ["patient"]) if mode == "concurrent" else (0, [])
    settings = f"mode={mode},verify=1,poison=1,stress={stress}"
    program = compiler.build("soak.d", *compiler.dgcx_flags(), static=compiler is NEWEST_LDC)
    command = [program, seconds, *patience]
    done = on_dgcx(command, preload=False, settings=settings, timeout=seconds + 100)
    assert_cycles_ran(mode, done.stderr)
    rounds, resident = done.stdout.splitlines()
    print(f"# threads, attachments, forks, fibers, mallocs, collections, signals: {rounds}")
    print(f"# resident KiB at each tenth of the run: {resident}")
    samples = [int(kibibytes) for kibibytes in resident.split()]
    assert max(samples[5:]) < max(samples[:5]) + 8192


def test_a_bad_signal_is_refused():
    done = run([DGCX, "run", "true"], env={"DGCX_OPTS": "signal=9"}, status=125)
    assert "RTMIN+2 to RTMAX" in done.stderr
