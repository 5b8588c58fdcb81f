"""`dgcx doctor`."""

import os
import re
import resource
import shutil
from pathlib import Path

import pytest
from harness import COMPILERS, DGCX, GDC, LDC, need, on_dgcx, run
from records import dgcx, recorded


def finding(text, subject):
    """With its remedy."""
    return re.search(rf"^  {subject}  +(.*\n( +-> .*)?)", text, re.MULTILINE)[1]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_shared_runtime_is_identified(compiler):
    text = dgcx("doctor", recorded(compiler)).stdout
    assert finding(text, "Compiler").startswith("GDC" if compiler.is_gdc else "LDC 1.")
    version = re.search(r"with (druntime .*)", on_dgcx([recorded(compiler), "small"]).stderr)[1]
    assert finding(text, "Runtime").startswith(f"{version}, shared: /")
    assert "can be preloaded" in finding(text, "dgcx")


@pytest.mark.parametrize("compiler", [LDC, GDC])
def test_a_static_runtime_must_have_its_symbols_or_be_relinked(compiler):
    text = dgcx("doctor", recorded(compiler, static=True)).stdout
    assert finding(text, "Compiler").startswith("GDC" if compiler.is_gdc else "LDC")
    run(["strip", "-o", "app", recorded(compiler, static=True)])
    text = dgcx("doctor", "./app", status=1).stdout
    assert "linked statically" in finding(text, "Runtime")
    assert re.search(r"cannot be preloaded.*\n.*dgcx flags", finding(text, "dgcx"))
    linked = recorded(compiler, *compiler.dgcx_flags(), static=True)
    assert "is linked in" in finding(dgcx("doctor", linked).stdout, "dgcx")


def test_a_missing_runtime_is_named():
    Path("app").write_bytes(recorded().read_bytes().replace(b"libdruntime-ldc", b"libdruntime-xyz"))
    shutil.copymode(recorded(), "app")
    assert "LD_LIBRARY_PATH" in finding(dgcx("doctor", "./app", status=1).stdout, "Runtime")


def test_other_files_are_explained():
    assert "not a D program" in dgcx("doctor", "sh").stdout
    assert "No such file" in dgcx("doctor", "./missing", status=127).stderr


def test_tracking_is_as_a_program_finds_it():
    works = (
        "write tracking: on" in on_dgcx([recorded(), "leaks"], settings="mode=generational").stderr
    )
    assert finding(dgcx("doctor").stdout, "Write tracking").startswith("works") == works


@pytest.mark.heavy
def test_refused_tracking_has_a_remedy():
    emulator = need(f"qemu-{os.uname().machine}")
    text = run([emulator, DGCX.with_name("dgcx-tools"), "doctor"]).stdout
    assert re.match(r"refused, since .*\n +-> ", finding(text, "Write tracking"))


def test_limits_and_settings_are_found():
    limits = {resource.RLIMIT_AS: 1 << 30}
    text = dgcx("doctor", limits=limits, env={"DGCX_OPTS": "limit=512M,mood=good"}, status=1).stdout
    assert re.match(r"1.00 GiB.*\n.*ulimit -v", finding(text, "Address space"))
    assert "512 MiB" in finding(text, "Memory")
    assert "unknown key 'mood'" in finding(text, "Settings")
    cpu = str(min(os.sched_getaffinity(0)))
    assert finding(run([need("taskset"), "-c", cpu, DGCX, "doctor"]).stdout, "CPUs").startswith("1")
