"""`dgcx diff`."""

import fcntl
import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import termios
from pathlib import Path

import pytest
from harness import DGCX, GDC, LDC, TIMEOUT, Skip, build_c, c_flags, run

SAME, DIFFERENT, INCONCLUSIVE, MISTAKE, REFUSED, NOT_FOUND = 0, 1, 2, 125, 126, 127
MIB = 1 << 20


def hello():
    return [LDC.build("scenarios.d"), "hello"]


def script(text):
    """A command that runs a D program and then shell text, where `on_dgcx` tells the runs apart."""
    prelude = '"$0" "$1" >/dev/null; on_dgcx() { [ -n "$LD_PRELOAD" ]; }; '
    return ["sh", "-c", prelude + text, *hello()]


def diff(command, *flags, **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return run([DGCX, "diff", *flags, "--", *command], **options)


def report(command, *flags, **options):
    return json.loads(diff(command, "--json", *flags, **options).stdout)


def refusal(*command, **options):
    done = diff(command, status=REFUSED, **options)
    assert done.stdout == ""
    return done.stderr


def lines_of(name):
    return Path(name).read_text().splitlines()


@pytest.mark.parametrize("how", ["preloaded", "linked"])
@pytest.mark.parametrize("compiler", [LDC, GDC])
def test_each_side_has_its_own_collector(compiler, how):
    linked = how == "linked"
    program = compiler.build("scenarios.d", *compiler.dgcx_flags() * linked, static=linked)
    text = diff([program, "hello"]).stdout
    for row in (
        "dgcx/stock",
        "time (s)",
        "CPU (s)",
        "peak (MiB)",
        "same: status 0",
        "same: 2 bytes",
    ):
        assert row in text, text
    # Only dgcx has this limit.
    found = report([program, "garbage"], env={"DGCX_OPTS": "max_heap=4M"}, status=DIFFERENT)
    assert [each["status"] for each in found["stock"]["runs"]] == [0, 0]
    assert found["exit"]["verdict"] == "different" and found["use_confirmed"]


def test_the_users_settings_do_not_upset_the_comparison():
    assert report(hello(), env={"DGCX_OPTS": "stats=1"})["verdict"] == "same"
    assert report(script(":"), env={"DGCX_OPTS": "gc=stock"})["use_confirmed"]


def test_runs_alternate_and_give_medians():
    found = report(script("on_dgcx && echo d >>log || echo s >>log"), "--runs", "3")
    assert "".join(lines_of("log")) == "sdsdsd" + "d"  # The last confirms that dgcx is in use.
    for side in (found["stock"], found["dgcx"]):
        assert len(side["runs"]) == 3
        for figure, median in side["median"].items():
            assert 0 < median == sorted(each[figure] for each in side["runs"])[1]


def test_arguments_pass_through():
    awkward = ["", "a b", "--json", "--runs", "--", '"\\', "1", "null", "[1,2]", "é\n"]
    command = [*map(str, script('printf "<%s>" "$@" >seen')), *awkward]
    done = run([DGCX, "diff", "--runs", "1", "--json", *command], input="")
    assert json.loads(done.stdout)["command"] == command
    assert Path("seen").read_text() == "".join(f"<{word}>" for word in ["hello", *awkward])
    assert report([*hello(), os.fsdecode(b"\xff")])["command"][-1] == "\ufffd"


def test_a_difference_is_located():
    command = script("seq 30000; on_dgcx && echo sum 41 || echo sum 42; echo more")
    found = report(command, status=DIFFERENT)
    assert found["stdout"]["dgcx"]["first"] == {
        "offset": sum(len(f"{n}\n") for n in range(1, 30001)) + 5,
        "line": 30001,
        "column": 6,
        "expected": {"text": "sum 42\n", "byte": ord("2")},
        "actual": {"text": "sum 41\n", "byte": ord("1")},
    }
    assert found["exit"]["verdict"] == found["stderr"]["verdict"] == "same"
    text = diff(command, status=DIFFERENT).stdout
    assert "line 30001, column 6" in text and 'dgcx run 1: "sum 41\\n"' in text


def test_output_that_stops_early_differs():
    found = report(script("printf ab; on_dgcx || printf c"), status=DIFFERENT)
    assert found["stdout"]["dgcx"]["first"]["actual"] == {"text": "ab", "byte": None}


def test_huge_binary_output_needs_little_memory():
    command = script(rf"head -c {80 * MIB} /dev/zero; on_dgcx && printf '\377' || printf '\376'")
    found = report(command, status=DIFFERENT, limits={resource.RLIMIT_DATA: 64 * MIB})
    first = found["stdout"]["dgcx"]["first"]
    assert first["offset"] == 80 * MIB
    assert first["actual"] == {"text": "\0" * 40 + "\ufffd", "byte": 255}
    text = diff(script(r"on_dgcx && printf '\377' || printf a"), status=DIFFERENT).stdout
    assert "(byte 0x61)" in text and "(byte 0xff)" in text


def test_standard_error_counts_unless_ignored():
    command = script("on_dgcx && echo warning >&2; :")
    assert report(command, status=DIFFERENT)["stderr"]["verdict"] == "different"
    assert report(command, "--ignore-stderr")["stderr"] is None


def test_a_signal_is_not_a_status():
    command = script("on_dgcx && kill -KILL $$; exit 9")
    found = report(command, status=DIFFERENT)
    assert found["exit"]["dgcx"]["first"] == {"status": None, "signal": 9}
    assert "signal 9 (Killed)" in diff(command, status=DIFFERENT).stdout
    assert "same: signal 13" in diff(script("kill -PIPE $$")).stdout
    assert "same: status 7" in diff([hello()[0], "exitWithoutShutdown"]).stdout


def test_variation_on_stock_is_not_blamed_on_dgcx():
    counter = "echo >>count; wc -l <count"
    found = report(script(counter), status=INCONCLUSIVE)
    assert found["stdout"]["stock"]["first"]["actual"]["text"] == "3\n"
    assert "varies between stock runs" in diff(script(counter), status=INCONCLUSIVE).stdout
    late_drift = "echo >>runs; [ $(wc -l <runs) -lt 4 ]"
    diff(script(late_drift), "--runs", "2", status=INCONCLUSIVE)
    found = report(script(f"{counter}; ! on_dgcx"), status=DIFFERENT)
    assert (found["stdout"]["verdict"], found["exit"]["verdict"]) == ("inconclusive", "different")


def test_one_bad_run_among_many_is_a_difference():
    command = script("on_dgcx && echo >>count && [ $(wc -l <count) = 2 ] && echo oops; :")
    found = report(command, "--runs=3", status=DIFFERENT)["stdout"]["dgcx"]
    assert (found["count"], found["first_run"]) == (1, 2)


@pytest.mark.parametrize("kind", ["file", "pipe"])
def test_every_run_gets_all_of_a_large_input(kind):
    Path("input").write_text("".join(f"{n}\n" for n in range(500_000)))
    command = script("tee seen; cmp seen input && echo whole >>log")
    with open("input") as file:
        found = report(command, **({"stdin": file} if kind == "file" else {"input": file.read()}))
    assert found["input_streamed"] == (kind == "pipe")
    assert lines_of("log") == ["whole"] * 3


def test_a_file_is_read_from_where_it_stood():
    Path("input").write_text("header\nbody\n")
    with open("input", "rb", buffering=0) as file:
        file.seek(7)
        diff(script("cat >>log"), stdin=file)
    assert lines_of("log") == ["body"] * 3


def test_input_need_not_end():
    run(["sh", "-c", 'yes | "$@"', "sh", DGCX, "diff", *script("head -n 1 >>log")])
    assert lines_of("log") == ["y"] * 3
    reader, writer = os.pipe()
    diff(hello(), stdin=reader)
    os.close(reader)
    os.close(writer)


def test_typed_input_is_typed_once():
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"typed\n\x04")
    diff(script("cat >>log"), stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert lines_of("log") == ["typed"] * 3


def test_closed_streams_stay_closed():
    command = [DGCX, "diff", *script("[ -e /proc/$$/fd/0 ] || echo closed >>log")]
    run(["sh", "-c", '"$@" <&- 2>&-', "sh", *command])
    assert lines_of("log") == ["closed"] * 3
    assert "cannot write" in run(["sh", "-c", '"$@" >&-', "sh", *command], status=MISTAKE).stderr


def test_peak_memory_is_each_runs_own():
    # This process's peak is far above either, and an exec() hands it on to dgcx.
    ballast = b"x" * (96 * MIB)
    command = script("on_dgcx || dd if=/dev/zero of=/dev/null bs=48M count=1 status=none")
    found = report(command, "--runs", "2")
    assert all(48 * MIB < each["peak_bytes"] < len(ballast) for each in found["stock"]["runs"])
    assert all(MIB < each["peak_bytes"] < 32 * MIB for each in found["dgcx"]["runs"])


def test_nothing_is_the_same_unless_dgcx_was_in_use():
    hidden = LDC.build("scenarios.d", *LDC.linker("-s"), static=True)
    assert "linked statically" in refusal(hidden, "hello")
    assert "has been stripped" in refusal("env", hidden, "hello")
    assert "no D program" in refusal("true")
    assert "standard error in view" in refusal("sh", "-c", '"$0" "$1" 2>log', *hello())
    assert "no D program" in refusal(*script(":"), env={"DGCX_OPTS": "children=0"})
    assert "Remove gc:" in refusal(*hello(), "--DRT-gcopt=gc:conservative")
    assert "no D program" in refusal(build_c("plain.c", *c_flags()))
    assert "--abi" in refusal(LDC.build("scenarios.d", *LDC.dgcx_flags("--abi", "phobos")), "hello")
    runtime = build_c("unknown_runtime.c", "-DRUNTIME", "-shared", "-fPIC")
    assert "not one that dgcx knows" in refusal(build_c("unknown_runtime.c", runtime))
    assert not report(["env"], status=DIFFERENT)["use_confirmed"]


def test_a_program_that_the_loader_cannot_start_is_not_the_same():
    library = build_c("plain.c", "-shared", "-fPIC", "-Wl,-soname,libgone.so")
    program = LDC.build("scenarios.d", *LDC.linker("--no-as-needed", library))
    assert "libgone.so" in refusal(program, "hello")


def test_a_linked_program_that_ignores_settings_is_refused():
    if os.getuid() != 0:
        raise Skip("only root can make a program setuid to another user")
    shutil.copy(LDC.build("scenarios.d", *LDC.dgcx_flags(), static=True), "program")
    os.chown("program", 12345, -1)
    os.chmod("program", 0o4755)
    assert "setuid" in refusal("./program", "hello")


def test_a_failure_on_both_sides_shows_its_message():
    assert 'saying: "no such file"' in diff(script("echo no such file >&2; exit 1")).stdout
    assert "saying" not in diff(script("echo a warning >&2")).stdout


def test_mistakes_are_named():
    for runs in ("0", "-1", "1.5", "many", "9" * 30):
        assert f"not '{runs}'" in diff(hello(), "--runs", runs, status=MISTAKE).stderr
    assert "--runs" in run([DGCX, "diff", "--runs"], status=MISTAKE).stderr
    assert "--jsno" in diff(hello(), "--jsno", status=MISTAKE).stderr
    assert "program to run is required" in diff([], status=MISTAKE).stderr
    assert "unknown key" in diff(hello(), env={"DGCX_OPTS": "x=1"}, status=MISTAKE).stderr
    assert "TMPDIR" in diff(hello(), env={"TMPDIR": "missing"}, status=MISTAKE).stderr
    full = {resource.RLIMIT_FSIZE: 1000}
    assert "TMPDIR" in diff(script("seq 1000"), limits=full, status=MISTAKE).stderr
    assert "No such file" in diff(["no-such-program"], status=NOT_FOUND).stderr
    assert "Permission denied" in diff(["/"], status=REFUSED).stderr
    assert "runs more than once" in run([DGCX, "diff", "--help"]).stdout


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interruption_leaves_nothing_behind(name):
    number = signal.Signals[name]
    os.mkdir("temporary")
    os.mkfifo("alive")
    command = script("echo text; on_dgcx || exit 0; exec 3>alive; echo started >&3; exec cat")
    with (
        subprocess.Popen(
            [DGCX, "diff", *command],
            stdin=subprocess.PIPE,
            env={**os.environ, "TMPDIR": "temporary"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        open("alive") as alive,
    ):
        assert alive.readline() == "started\n"
        process.send_signal(number)
        assert process.wait(TIMEOUT) == -number
        assert alive.read() == ""  # The program has gone too.
    assert os.listdir("temporary") == []


def test_a_second_ctrl_c_ends_a_program_that_survives_the_first():
    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    os.mkfifo("alive")
    # It answers a line of input, which dgcx passes on only once it has seen the signal too.
    command = script(
        'trap "" INT; exec 3>alive; echo started >&3; while read -r line; do echo $line >&3; done'
    )
    keyboard, terminal = pty.openpty()
    with (
        subprocess.Popen(
            [DGCX, "diff", *command],
            stdin=terminal,
            start_new_session=True,
            preexec_fn=take_terminal,
        ) as process,
        open("alive") as alive,
    ):
        assert alive.readline() == "started\n"
        os.write(keyboard, b"\x03survived\n")
        assert alive.readline() == "survived\n"
        os.write(keyboard, b"\x03")
        assert process.wait(TIMEOUT) == -signal.SIGINT
        assert alive.read() == ""
    os.close(keyboard)
    os.close(terminal)
