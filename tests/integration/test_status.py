"""`dgcx status` and `dgcx set`."""

import ctypes
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import COMPILERS, DGCX, LDC, TOOLCHAINS, Skip, need, run
from modes import need_tracking
from records import (
    ailments,
    awkward_copy,
    dgcx,
    eventually,
    lines_of,
    recorded,
    refusal,
    status_of,
    waiting,
)

MIB = 1 << 20


def working(compiler=LDC, **options):
    return waiting("run", ailments(compiler), "works", **options)


def segments_of(pid):
    rows = [row.split() for row in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]]
    return [int(row[1]) for row in rows if int(row[4]) == pid]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_status_needs_no_option(compiler):
    with working(compiler) as process:
        eventually(lambda: status_of(process.pid)["allocation_bytes_per_second"] > 0)
        now = status_of(process.pid)
        text = dgcx("status", process.pid).stdout
    assert (now["pid"], now["program"], now["mode"]) == (process.pid, "ailments", "auto")
    assert 5000 * 976 <= now["live_bytes"] < 8 * MIB
    assert now["live_bytes"] <= now["heap_bytes"] and now["live_bytes"] < now["resident_bytes"]
    assert 0 < now["pauses"]["p50_us"] <= now["pauses"]["p99_us"] <= now["pauses"]["longest_us"]
    assert 0 <= now["cpu_share"] <= 1 and "at the last full collection" in text


def test_a_stopped_program_can_be_read_and_is_listed():
    with working() as process:
        process.send_signal(signal.SIGSTOP)
        assert status_of(process.pid)["full_collections"] > 0
        assert process.pid in [each["pid"] for each in json.loads(dgcx("status", "--json").stdout)]
        assert f" {process.pid} " in dgcx("status").stdout
        assert "next allocates" in dgcx("set", process.pid, "limit=1G").stdout
        assert "next allocates" in dgcx("set", process.pid, "min_growth=8M").stdout
        process.send_signal(signal.SIGCONT)
        eventually(lambda: status_of(process.pid)["min_growth_bytes"] == 8 * MIB)
        assert status_of(process.pid)["limit_bytes"] == 1024 * MIB


def test_watching_ends_with_the_program():
    with working() as process:
        command = [DGCX, "status", str(process.pid), "--watch", "--json"]
        watcher = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        first, second = (json.loads(watcher.stdout.readline()) for _ in range(2))
    assert first["age_seconds"] < second["age_seconds"]
    assert b"has ended" in watcher.communicate()[1] and watcher.returncode == 0


def test_promtool_accepts_the_metrics():
    promtool = need(str(TOOLCHAINS / "prometheus/usr/bin/promtool"))
    with working() as busy, waiting("run", awkward_copy(), "leaksAndWaits") as awkward:
        for which in ([busy.pid], [awkward.pid], []):
            text = dgcx("status", *which, "--prometheus").stdout
            run([promtool, "check", "metrics"], input=text)
            assert all(line.startswith(("# ", "dgcx_")) for line in text.splitlines())
    assert f'dgcx_live_bytes{{pid="{busy.pid}",program="ailments"}} ' in text


def test_an_unwatched_program_has_one_page_that_goes_with_it():
    with waiting("run", recorded(), "leaksAndWaits", status=-9) as process:
        assert len(segments_of(process.pid)) == 1
        process.kill()
    assert segments_of(process.pid) == [] and os.listdir() == []
    assert "no such process" in refusal("status", process.pid)
    with working(env={"DGCX_OPTS": "status=0"}) as process:
        assert segments_of(process.pid) == []
        assert "status=0" in refusal("status", process.pid)
    assert "is no process id" in refusal("status", "server")


def test_a_forked_child_has_a_page_of_its_own():
    with waiting("run", recorded(), "forks") as parent:
        child = int(parent.greeting.split()[0])
        assert status_of(child)["allocated_bytes"] > status_of(parent.pid)["allocated_bytes"]


def test_settings_change_while_the_program_runs():
    with working() as process:
        dgcx("set", process.pid, "Limit", "=", "1 GiB", "max_pause=5ms,min_growth=4M")
        dgcx("set", process.pid, "log=my log", "profile=samples", "sample=64K")
        eventually(lambda: Path("my log").exists() and len(lines_of("my log")) > 2)
        now = status_of(process.pid)
        dgcx("set", process.pid, "log=none")
    assert (now["limit_bytes"], now["max_pause_us"]) == (1024 * MIB, 5000)
    assert lines_of("my log")[1]["limit_bytes"] == 1024 * MIB
    assert "exit_us" not in lines_of("my log")[-1]
    assert "ailments.litter" in dgcx("profile", "--read", "samples").stdout


def test_any_mode_can_follow_any_other():
    need_tracking()
    with working(env={"DGCX_OPTS": "verify=1,poison=1"}) as process:
        for mode in ("concurrent", "stw", "generational", "concurrent", "generational", "auto"):
            dgcx("set", process.pid, f"mode={mode}")
            eventually(lambda mode=mode: status_of(process.pid)["mode"] == mode)
        assert status_of(process.pid)["minor_collections"] > 0


def test_a_bad_setting_is_named_and_changes_nothing():
    Path("notes").write_text("precious")
    with working() as process:
        for setting, cause in (
            ("limt=1G", "limt"),
            ("mode=fast", "bad value 'fast' for mode"),
            ("max_heap=1G", "max_heap cannot change"),
            ("log=notes", "did not write"),
            ("log=missing/log", "No such file"),
        ):
            assert cause in refusal("set", process.pid, "min_growth=64M", setting)
        assert status_of(process.pid)["min_growth_bytes"] == 2 * MIB
    assert os.listdir() == ["notes"] and Path("notes").read_text() == "precious"


def test_rubbish_in_the_page_harms_nothing():
    libc, generator = ctypes.CDLL(None), random.Random(1)
    libc.shmat.restype = ctypes.c_void_p
    with working() as process:
        page = libc.shmat(segments_of(process.pid)[0], None, 0)
        for _ in range(20):
            ctypes.memmove(page + 8, generator.randbytes(4088), 4088)
            dgcx("status", process.pid, "--prometheus")
        libc.shmdt(ctypes.c_void_p(page))
        dgcx("set", process.pid, "limit=1G")
        eventually(lambda: status_of(process.pid)["limit_bytes"] == 1024 * MIB)
        assert status_of(process.pid)["min_growth_bytes"] == 2 * MIB


def test_another_user_can_neither_read_nor_change():
    if os.geteuid() != 0:
        raise Skip("changing user needs root")
    with working() as process, tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        tools = shutil.copy(DGCX.with_name("dgcx-tools"), folder)
        as_nobody = {"user": 65534, "group": 65534, "cwd": folder}
        for command in (["status", process.pid], ["set", process.pid, "limit=1G"]):
            assert "another user" in run([tools, *command], status=125, **as_nobody).stderr
        assert f" {process.pid} " not in run([tools, "status"], **as_nobody).stdout


def test_a_program_in_a_container_is_reached_from_outside():
    container = ["unshare", "--user", "--map-root-user", "--ipc", "--pid", "--net", "--fork"]
    if run([*container, "true"], status=None).returncode != 0:
        raise Skip("no container can be made")
    with working(launcher=[*container, "--kill-child"]) as outer:
        pid = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
        dgcx("set", pid, "limit=1G")
        eventually(lambda: status_of(pid)["limit_bytes"] == 1024 * MIB)
        assert f" {pid} " in dgcx("status").stdout
