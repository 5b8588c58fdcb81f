"""scripts/test must fail on a skip that nothing explains."""

import sys
from pathlib import Path

import pytest
from harness import HERE, SOURCE, run
from modes import NO_TRACKING, can_track

REGIONS_OFF = "blocking regions are off under an emulator or sanitizer"


def record(program, output):
    """Has Automake's driver write the results of a program that prints this."""
    path = Path("build", program)
    path.parent.mkdir(parents=True, exist_ok=True)
    files = ["--log-file", f"{path}.log", "--trs-file", f"{path}.trs"]
    driver = ["sh", SOURCE / "build-aux/tap-driver.sh", "--test-name", program]
    run([*driver, *files, "--", "printf", "%s", output])


def record_pytest(body):
    Path("test_a.py").write_text(f"import unittest\ndef test_a(): pass\ndef test_b(): {body}\n")
    report = "--junitxml=build/tests/integration.xml"
    run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-c",
            "/dev/null",
            "--rootdir=.",
            "--noconftest",
            report,
            "test_a.py",
        ],
        status=None,
    )


def verdict(status):
    command = [sys.executable, "-B", HERE / "skips.py", "build"]
    return run(command, status=status).stdout.splitlines()


def google_test_skip(reason):
    return f"ok 1 A.Passes\na.cc:1: Skipped\n{reason}\nok 2 A.Waits # SKIP\n1..2\n"


def test_results_are_counted_over_all_ports():
    record_pytest("pass")
    record("ports/asan/tests/c_api_test", google_test_skip(REGIONS_OFF))
    assert verdict(0) == ["3 passed, 0 failed, 1 skipped"]
    record("ports/tsan/tests/gcx_test", "1..3\nok 1 a\nnot ok 2 b\n")
    assert verdict(1) == ["4 passed, 2 failed, 1 skipped"]
    record_pytest("assert False")
    assert verdict(1) == ["3 passed, 3 failed, 1 skipped"]


@pytest.mark.parametrize(
    "program", ["tests/c_api_test", "ports/libunwind/tests/c_api_test", "ports/asan/tests/gcx_test"]
)
def test_a_skip_is_expected_only_in_its_test_and_port(program):
    record(program, google_test_skip(REGIONS_OFF))
    complaint, total = verdict(1)
    assert complaint.endswith(f"_test A.Waits: unexpected skip: {REGIONS_OFF}"), complaint
    assert total == "1 passed, 1 failed, 0 skipped"


@pytest.mark.parametrize("reason", ["gdb is not installed", "ldc2 is not installed", "a whim"])
def test_a_skip_fails_for_the_reason(reason):
    record_pytest(f"raise unittest.SkipTest({reason!r})")
    assert verdict(1)[0] == f"FAIL: native: test_a test_b: unexpected skip: {reason}"


def test_the_probe_decides_whether_tracking_may_be_skipped():
    record("tests/arch_test", google_test_skip(NO_TRACKING))
    failed = int(can_track())
    assert verdict(failed)[-1] == f"1 passed, {failed} failed, {1 - failed} skipped"


def test_a_program_may_not_skip_as_a_whole():
    record("tests/a_test", "1..1\nok 1 a\n")
    record("tests/b_test", "1..0 # SKIP a whim\n")
    assert verdict(1)[-1] == "1 passed, 1 failed, 0 skipped"


def test_no_results_are_no_success():
    assert verdict(1) == ["0 passed, 0 failed, 0 skipped"]
