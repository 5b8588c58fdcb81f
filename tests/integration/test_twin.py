"""The fork tracker, which serves where userfaultfd is refused."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

import pytest
from harness import DGCX, LDC, NEWEST_LDC, build_c, cases_of, on_dgcx, run
from modes import assert_twin_tracked, c_program, cycles, need_twin

TWIN = "mode=concurrent,tracker=fork"


@pytest.fixture(autouse=True)
def _needs_twin():
    need_twin()


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_no_pointer_can_hide(compiler):
    program = compiler.build("tracking.d")
    Path("library.so").symlink_to(
        compiler.link("library.so", [compiler.compile("library.d")], "-shared")
    )
    for case in cases_of(program):
        done = on_dgcx([program, case], settings=f"{TWIN},verify=1,checksum=1,poison=1")
        assert_twin_tracked(done.stderr)


@pytest.mark.parametrize("source", ["like_stock.d", "hazards.d", "contract.d"])
def test_the_other_programs_pass(source):
    program = LDC.build(source)
    settings = f"{TWIN},poison=1,min_growth=256K"
    runs = [on_dgcx([program, case], settings=settings) for case in cases_of(program)]
    assert_twin_tracked("".join(done.stderr for done in runs))


def test_near_the_memory_limit_collections_are_full():
    done = on_dgcx([LDC.build("tracking.d"), "plainStores"], settings=f"{TWIN},limit=16M,verify=1")
    assert "tracker: fork" in done.stderr and cycles(done) == [], done.stderr


def test_the_doctor_names_it():
    text = run([build_c("confined.c"), "refusing", DGCX, "doctor"]).stdout
    assert "works by fork, since userfaultfd is not" in text, text


def twin_of(process):
    """Waits until it has settled."""
    while process.poll() is None:
        with contextlib.suppress(OSError):
            for children in Path(f"/proc/{process.pid}/task").glob("*/children"):
                for child in children.read_text().split():
                    if Path(f"/proc/{child}/comm").read_text() == "dgcx-twin\n":
                        return Path(f"/proc/{child}")
    raise AssertionError("there never was a twin")


def is_running(process):
    try:
        return (process / "stat").read_text().split()[2] not in "ZX"
    except OSError:
        return False


def test_a_twin_holds_no_descriptor_and_dies_with_the_program():
    command = [c_program(), "midway"]
    settings = {**os.environ, "DGCX_OPTS": TWIN}
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"in a cycle\n"
            twin = twin_of(process)
            # Only root may look, since it cannot be dumped.
            assert os.geteuid() != 0 or os.listdir(twin / "fd") == []
        finally:
            process.kill()
    deadline = time.monotonic() + 20
    while is_running(twin):
        assert time.monotonic() < deadline, "the twin has outlived the program"
        time.sleep(0.01)
