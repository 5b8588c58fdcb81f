"""What surrounds a process: failing output, filters on system calls, huge pages and the libc."""

import contextlib
import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from filters import systemd_group, under
from harness import DGCX, IN_USE, LDC, SOURCE, TIMEOUT, Skip, need, run
from modes import can_track, cycles, need_tracking, need_twin
from records import dgcx, lines_of

HUGE_PAGES = "/sys/kernel/mm/transparent_hugepage"


@contextlib.contextmanager
def started(command, settings, **options):
    """Yields once the program says that it is ready. Leaving lets it end, with status 0."""
    with subprocess.Popen(
        command,
        env={**os.environ, "DGCX_OPTS": settings},
        text=True,
        **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        | options,
    ) as process:
        signal.signal(signal.SIGALRM, lambda *_: process.kill())
        signal.alarm(TIMEOUT)
        try:
            greeting = process.stdout.readline()
            assert "ready" in greeting, f"status {process.wait()}"
            done = subprocess.CompletedProcess(command, 0, greeting)
            yield process, done
            done.stderr = process.communicate()[1]
            assert process.returncode == 0, f"status {process.returncode}\n{done.stderr}"
        finally:
            signal.alarm(0)
            process.kill()


def collector():
    return [DGCX, "run", "--", LDC.build("cases/log_cannot_be_written.d")]


@pytest.mark.parametrize("kind", ["log", "profile", "exit_snapshot"])
def test_a_file_may_reach_its_size_limit(kind):
    settings = {"DGCX_OPTS": f"{kind}=out,sample=1K"}
    done = run(collector(), env=settings, input="", limits={resource.RLIMIT_FSIZE: 300})
    assert "File too large" in done.stderr and Path("out").stat().st_size == 300


@pytest.mark.parametrize("kind", ["log", "profile"])
def test_a_pipe_may_lose_its_reader(kind):
    os.mkfifo("out")
    reader = os.open("out", os.O_RDONLY | os.O_NONBLOCK)
    with started(collector(), f"{kind}=out,sample=1K") as (_, done):
        assert os.read(reader, 100).startswith(b'{"dgcx"')
        os.close(reader)
    assert f"the {kind} ends here: Broken pipe" in done.stderr


@pytest.mark.parametrize("settings", ["stats=1", "log=/dev/stderr", "exit_snapshot=/dev/stderr"])
def test_standard_error_may_lose_its_reader(settings):
    reader, writer = os.pipe()
    with started(collector(), settings, stderr=writer):
        os.close(reader)
        os.close(writer)


def service(mode):
    return [DGCX, "run", "--", LDC.build("service.d"), mode]


def serve_under(name, mode):
    need_tracking()
    need_twin()
    settings = f"mode={mode},stats=1,log=log,profile=profile,snapshots=1,exit_snapshot=last"
    with started([*under(name), *service(mode)], settings) as (process, done):
        assert "Node" in run([*under(name), DGCX, "heap", process.pid]).stdout
    large, small, _ = done.stdout.split(";")
    is_refused = mode != "stw" and name == "docker"
    tracks = mode != "stw" and not (is_refused and mode == "generational")
    assert IN_USE in done.stderr and "dgcx-scavenge" in small
    assert ("dgcx-track" in large) == any(map(sum, cycles(done))) == tracks, done
    assert ("since a seccomp filter" in done.stderr) == is_refused
    assert ("tracker: fork" in done.stderr) == (is_refused and tracks)
    assert "exit_us" in lines_of("log")[-1]
    assert "Node" in dgcx("profile", "--read", "profile").stdout
    assert "Node" in dgcx("heap", "last").stdout


@pytest.mark.parametrize("mode", ["auto", "stw", "generational", "concurrent"])
@pytest.mark.parametrize("name", ["systemd", "docker"])
def test_a_service_lives_under_a_filter_that_kills(name, mode):
    serve_under(name, mode)


@pytest.mark.parametrize("name", ["systemd-strict", "docker-with-userfaultfd"])
def test_a_service_lives_under_a_variant(name):
    serve_under(name, "auto")


@pytest.mark.parametrize("name", ["systemd", "docker"])
def test_the_filters_kill_and_the_doctor_knows_them(name):
    # Neither allows this harmless call.
    query = "import ctypes; ctypes.CDLL(None).klogctl(10, None, 0)"
    run([*under(name), sys.executable, "-c", query], status=-signal.SIGSYS)
    text = run([*under(name), DGCX, "doctor", LDC.build("service.d")]).stdout
    by_kernel = name == "systemd" and can_track()
    assert bool(re.search("Write tracking +works by userfaultfd", text)) == by_kernel, text


def test_the_unit_in_the_manual_has_the_tested_filter():
    page = (SOURCE / "docs/deploying.md").read_text()
    words = re.search(r"^SystemCallFilter=(.*)", page, re.MULTILINE)[1].split()
    assert set().union(*map(systemd_group, words)) == systemd_group("@system-service")


def with_huge_pages(for_all, for_size):
    """The words that run a command with these settings, which no other process sees."""
    if run([need("unshare"), "-rm", "test", "-d", HUGE_PAGES], status=None).returncode != 0:
        raise Skip("no mount namespace can be made, or the kernel has no huge pages")
    files = {"hpage_pmd_size": str(2 << 20), "hugepages-64kB/enabled": "[always] inherit never"}
    for name, choice in (("enabled", for_all), ("hugepages-2048kB/enabled", for_size)):
        if choice:
            files[name] = "always inherit madvise never".replace(choice, f"[{choice}]")
    Path("settings/hugepages-64kB").mkdir(parents=True)
    Path("settings/hugepages-2048kB").mkdir()
    for name, text in files.items():
        Path("settings", name).write_text(text + "\n")
    return ["unshare", "-rm", "sh", "-c", f'mount --bind settings {HUGE_PAGES} && exec "$@"', "-"]


def assert_huge_pages(prefix, remedy):
    """They are off if there is a remedy."""
    text = run([*prefix, DGCX, "doctor"]).stdout
    expected = f"off, .*\n +-> .*{remedy}" if remedy else "available"
    assert re.search(f"Huge pages +{expected}", text), text
    need_tracking()
    command = [*prefix, *under("no-collapse"), *service("auto")]
    run(command, input="", status=0 if remedy else -signal.SIGSYS)


@pytest.mark.parametrize(
    "case",
    [
        ("madvise", None, None),
        ("never", "madvise", None),
        ("never", None, "hugepage/enabled"),
        ("never", "inherit", "hugepage/enabled"),
        ("always", "never", "hugepages-2048kB/enabled"),
    ],
)
def test_huge_pages_are_restored_only_if_allowed(case):
    for_all, for_size, remedy = case
    assert_huge_pages(with_huge_pages(for_all, for_size), remedy)


def test_a_process_can_refuse_huge_pages():
    refuse = "import ctypes, os, sys; assert ctypes.CDLL(None).prctl(41, 1, 0, 0, 0) == 0"
    launcher = [sys.executable, "-c", f"{refuse}; os.execv(sys.argv[1], sys.argv[1:])"]
    assert_huge_pages(launcher, "PR_SET_THP_DISABLE")


def test_configure_refuses_a_glibc_older_than_the_manual_states():
    (minor,) = {
        int(minor)
        for page in ("README.md", "docs/installing.md")
        for minor in re.findall(r"glibc 2\.(\d+) or later", (SOURCE / page).read_text())
    }
    if (SOURCE / "config.status").exists():
        raise Skip("the sources are configured in place")
    Path("old").mkdir()
    Path("old/features.h").write_text(
        f"#include_next <features.h>\n#undef __GLIBC_MINOR__\n#define __GLIBC_MINOR__ {minor - 1}\n"
    )
    done = run([SOURCE / "configure", "-q", f"CPPFLAGS=-isystem {Path.cwd()}/old"], status=1)
    assert f"dgcx needs glibc 2.{minor} or later" in done.stderr
