"""`dgcx profile`."""

import os
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from harness import COMPILERS, GDC, LDC, NEWEST_LDC, build_c, c_flags, need, on_dgcx, run
from records import RELEASED, dgcx, line_of, recorded, refusal, survives_damage, waiting

UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
ROW = r"^ +([\d.]+) (\w+) +[\d.]+% +([\d,]+)  (.+?)  +(.+)$"


def sites(text, heading):
    """The bytes, blocks, type and site of each row under the heading."""
    rows = re.findall(ROW, text.split(heading)[1].split("\n\n")[0], re.MULTILINE)
    return [
        (float(n) * UNITS[unit], int(blocks.replace(",", "")), *rest)
        for n, unit, blocks, *rest in rows
    ]


def assert_names_the_leak(text):
    _, _, kind, site = sites(text, "Allocated")[0]
    assert kind == "ubyte[]", text
    assert re.fullmatch(rf"recorded.leak at \S*recorded.d:{line_of('The garbage.')}", site), text
    _, _, kind, site = sites(text, "Still live")[0]
    assert kind == "recorded.Kept", text
    assert re.fullmatch(rf"recorded.makeKept at \S*recorded.d:{line_of('The leak.')}", site), text


def profile(*command, **options):
    # A fixed interval, so that the number of samples does not depend on the machine.
    return dgcx("profile", "--sample", "32K", "--", *command, **options).stdout


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_leak_is_named(compiler):
    text = profile(recorded(compiler), "leaks")
    assert re.match(r"recorded \(process \d+\)", text) and "Still live at exit" in text
    assert_names_the_leak(text)
    assert {os.stat(name).st_mode & 0o777 for name in ("recorded.profile", "recorded.pb.gz")} == {
        0o600
    }


@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_the_leak_is_named_in_a_linked_program(compiler):
    assert_names_the_leak(profile(recorded(compiler, *compiler.dgcx_flags(), static=True), "leaks"))


def test_the_leak_is_named_through_the_phobos_names():
    assert_names_the_leak(profile(recorded(LDC, *LDC.dgcx_flags("--abi", "phobos")), "leaks"))


@pytest.mark.parametrize("settings", ["profile=p", "profile=p,snapshots=1"])
def test_estimates_are_close(settings):
    # About 12,000 samples of the garbage, and 60 of the leak. The bounds are six deviations.
    on_dgcx([recorded(), "leaks"], settings=f"{settings},sample=32K")
    text = dgcx("profile", "--read", "p").stdout
    assert 0.94 < sites(text, "Allocated")[0][1] / 400_000 < 1.06
    assert 0.22 < sites(text, "Still live")[0][1] / 20_000 < 1.78


def test_the_adapted_rate_finds_the_leak():
    text = dgcx("profile", recorded(), "wide").stdout
    assert sites(text, "Still live")[0][2] == "recorded.Kept", text


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
@pytest.mark.parametrize("option", ["cleanup:none", "cleanup:finalize"])
def test_any_cleanup_leaves_the_leak(option, compiler):
    assert_names_the_leak(profile(recorded(compiler), "leaks", f"--DRT-gcopt={option}"))


@pytest.mark.parametrize("compiler", [LDC, COMPILERS[0], NEWEST_LDC])
def test_exit_leaves_the_leak(compiler):
    text = profile(recorded(compiler), "leaksAndExits", status=3)
    assert "Still live at exit" in text
    assert_names_the_leak(text)


def test_a_killed_program_leaves_the_leak():
    text = profile(recorded(), "leaksAndDies", status=137)
    assert "cut off" in text and "at the last collection" in text
    assert_names_the_leak(text)


def test_a_request_to_end_goes_to_the_program():
    with waiting("profile", "--sample=32K", recorded(), "leaksAndWaits", status=143) as process:
        process.send_signal(signal.SIGTERM)
        process.wait()
    assert_names_the_leak(process.output)


def test_freed_blocks_are_not_live():
    text = profile(recorded(), "freesByHand")
    assert sites(text, "Allocated")[0][0] > 10e6
    assert all("freesByHand" not in site for *_, site in sites(text, "Still live"))


def test_a_disabled_collector_stays_off():
    assert "No collection ran" in profile(recorded(), "disabled")


def test_children_have_their_own():
    done = dgcx("profile", "--", recorded(), "forks", input="")
    child = int(done.stdout.split()[0])
    assert (
        f"(process {child}) left one too: dgcx profile --read recorded.profile.{child}"
        in done.stderr
    )
    assert f"(process {child})" in dgcx("profile", "--read", f"recorded.profile.{child}").stdout
    script = shlex.join([str(recorded()), "leaks"]) + "; true"
    assert_names_the_leak(profile("sh", "-c", script))


def test_a_c_program_is_profiled():
    program = build_c("snapshot_api.c", "-g", *c_flags())
    text = dgcx("profile", "--sample=1", program).stdout
    assert sites(text, "Still live")[0][1:3] == (1000, "(untyped)") and "main at " in text


@pytest.mark.heavy
def test_pprof_reads_the_file():
    dgcx("profile", "--sample=32K", "-o", "out.pb.gz", recorded(), "leaks")
    pprof = [need("go"), "tool", "pprof", "-symbolize=none"]
    env = {"HOME": os.getcwd()}
    live = run([*pprof, "-top", "-lines", "-cum", "out.pb.gz"], env=env).stdout
    assert "Type: inuse_space" in live and "recorded (process" in live
    assert re.search(rf"recorded.makeKept \S*recorded.d:{line_of('The leak.')}", live), live
    assert "dgcx::" not in live
    assert "ubyte[]" in run([*pprof, "-tags", "-alloc_space", "out.pb.gz"], env=env).stdout


def test_missing_names_are_explained():
    shutil.copy(LDC.build("recorded.d"), "app")
    text = profile("./app", "leaks")
    assert "recorded.leak\n" in text and "with -g" in text
    os.unlink("app")
    shutil.copy(recorded(), "app")
    done = dgcx("profile", "--read", "app.profile")
    assert "has been rebuilt" in done.stderr and re.search(r"recorded.Kept +app\+0x", done.stdout)


def test_mistakes_are_named():
    assert "not a D program" in refusal("profile", "true")
    dgcx("profile", "./missing", status=127)
    assert "No such file" in refusal("profile", "-o", "missing/out", recorded(), "leaks")
    assert "different names" in refusal(
        "profile", "-o", "x", "--record", "./x", recorded(), "leaks"
    )
    assert "not 'lots'" in refusal("profile", "--sample", "lots", recorded())
    assert "gc=stock" in refusal("profile", recorded(), env={"DGCX_OPTS": "gc=stock"})
    assert "Read it with `dgcx report`" in refusal(
        "profile", "-o", "x", "--read", RELEASED / "1.log"
    )
    assert os.listdir() == []


def test_a_profile_reads_up_to_a_cut_and_survives_damage():
    profile(recorded(), "small")
    whole = Path("recorded.profile").read_bytes()
    kept = whole[: whole.index(b'{"sample":20,') + 5]
    Path("cut").write_bytes(kept)
    assert "from 20 samples" in dgcx("profile", "--read", "cut").stdout
    assert survives_damage("recorded.profile", "profile", "--read") > 0


def test_the_first_version_still_reads():
    text = dgcx("profile", "--read", RELEASED / "1.profile", "-o", "out").stdout
    assert sites(text, "Still live")[0][2] == "recorded.Kept"
    text = dgcx("profile", "--read", RELEASED / "released.profile", "-o", "out").stdout
    assert "from 29 samples" in text and "Allocated: 7.49 MiB" in text and "cut off" not in text
