"""The log of collections, and `dgcx report`."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
from browser import Browser
from harness import COMPILERS, DGCX, LDC, NEWEST_LDC, on_dgcx, run
from modes import need_tracking
from records import (
    RELEASED,
    awkward_copy,
    dgcx,
    lines_of,
    recorded,
    refusal,
    survives_damage,
    waiting,
)

MIB = 1 << 20


def collections_in(path):
    return [line for line in lines_of(path) if "collection" in line]


def write_log(count=100, pause=None, **fields):
    """A collection every 100 ms. A field may be a function of the collection's number."""
    header, template = (RELEASED / "1.log").read_text().splitlines()[:2]
    lines = []
    for n in range(1, count + 1):
        own = {
            "start_us": n * 100_000,
            "stop_us": 0,
            "find_writes_us": 0,
            "mark_us": n,
            **(pause or {}),
        }
        length = own["stop_us"] + own["mark_us"]
        line = json.loads(template) | {"start_us": n * 100_000, "end_us": n * 100_000 + length}
        line |= {"pauses": [own], "stall_us": length, "stalled_us": length, "finalize_us": 0}
        line |= {"after_bytes": 50 * MIB, "heap_bytes": 100 * MIB, "root_bytes": 0}
        lines.append(line | {key: v(n) if callable(v) else v for key, v in fields.items()})
    Path("made.log").write_text("\n".join([header, *map(json.dumps, lines)]) + "\n")
    return "made.log"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_log_has_a_line_for_each_collection(compiler):
    done = on_dgcx([recorded(compiler), "leaks"], settings="log=gc.log")
    header, *collections, end = lines_of("gc.log")
    assert (header["dgcx"], header["version"], header["program"]) == ("log", 1, "recorded")
    assert f"(process {header['pid']})" in done.stderr
    assert len(collections) == int(re.search(r"collections: (\d+)", done.stderr)[1]) > 20
    assert end["exit_us"] >= collections[-1]["end_us"]
    for line in collections[:-1]:
        assert line["cause"] == "growth"
        assert line["after_bytes"] < line["before_bytes"] <= line["heap_bytes"]
        assert line["stall_us"] >= line["pauses"][0]["mark_us"] > 0
    assert collections[-2]["after_bytes"] > 19_000 * 96
    assert f"recorded (process {header['pid']})" in dgcx("report", "gc.log").stdout


def test_concurrent_cycles_list_each_pause():
    need_tracking()
    on_dgcx([recorded(), "leaks"], settings="log=gc.log,mode=concurrent,stress=20000")
    lines = collections_in("gc.log")
    assert {"minor", "concurrent"} <= {line["kind"] for line in lines}
    assert all(len(line["pauses"]) >= 2 for line in lines if line["kind"] == "concurrent")


def test_each_pause_that_misses_the_goal_says_why():
    need_tracking()
    on_dgcx([recorded(), "leaks"], settings="log=gc.log,mode=concurrent,max_pause=30us")
    lines = collections_in("gc.log")
    assert {(line["max_pause_us"], line["tracker"]) for line in lines} == {(30, "userfaultfd")}
    for pause in (pause for line in lines for pause in line["pauses"]):
        # Each of the three is rounded down.
        length = pause["stop_us"] + pause["find_writes_us"] + pause["mark_us"]
        assert length > 26 if "missed" in pause else length <= 30, pause
    assert re.search(r"Pause goal +30 us, missed by [1-9]", dgcx("report", "gc.log").stdout)


def test_a_stall_includes_the_destructors():
    dgcx("run", "--log", "gc.log", recorded(), "slowDestructor")
    line = collections_in("gc.log")[0]
    assert line["cause"] == "explicit" and line["stall_us"] >= line["finalize_us"] >= 50_000


@pytest.mark.parametrize("ending", [("leaksAndExits", 3), ("leaksAndDies", -9)])
def test_any_ending_leaves_a_log(ending):
    case, status = ending
    dgcx("run", "--log=gc.log", "--", recorded(), case, status=status)
    assert len(collections_in("gc.log")) > 20
    assert ("Cut off" in dgcx("report", "gc.log").stdout) == (status < 0)


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_a_program_that_never_allocates_leaves_a_log(compiler):
    program = recorded(compiler, *compiler.dgcx_flags(), static=True)
    dgcx("run", "--log", "gc.log", "--", program)  # Linked and preloaded.
    assert os.listdir() == ["gc.log"]
    assert "none while it ran" in dgcx("report", "gc.log").stdout


def test_a_forked_child_has_its_own_log():
    with waiting("run", "--log", "gc.log", recorded(), "forks") as parent:
        child = int(parent.greeting.split()[0])
    assert sorted(os.listdir()) == ["gc.log", f"gc.log.{child}"]
    for name, pid in (("gc.log", parent.pid), (f"gc.log.{child}", child)):
        assert lines_of(name)[0]["pid"] == pid
        numbers = [line["collection"] for line in collections_in(name)]
        assert numbers == list(range(1, len(numbers) + 1)) != []


def test_children_keep_each_others_logs_and_a_new_run_replaces_them():
    one = shlex.join([str(recorded()), "small"])
    os.mkdir("elsewhere")
    dgcx("run", "--log", "gc.log", "sh", "-c", f"{one}; cd elsewhere; {one}; {one}")
    assert len({lines_of(path)[0]["pid"] for path in Path().glob("gc.log*")}) == 3
    before = lines_of("gc.log")[0]["pid"]
    on_dgcx([recorded(), "small"], settings="log=gc.log")
    assert lines_of("gc.log")[0]["pid"] != before and len(list(Path().glob("gc.log*"))) == 3


def test_a_running_programs_log_is_not_replaced():
    with waiting("run", "--log", "gc.log", recorded(), "leaksAndWaits") as first:
        dgcx("run", "--log", "gc.log", recorded(), "small")
        assert f"(process {first.pid})" in dgcx("report", "gc.log").stdout
    assert len(os.listdir()) == 2


def test_names_are_taken_as_typed():
    os.mkdir("50%p, a=b")
    dgcx("run", "--log", "it's %p; 100%%.log", recorded(), "small", cwd="50%p, a=b")
    (path,) = Path("50%p, a=b").iterdir()
    assert path.name == f"it's {lines_of(path)[0]['pid']}; 100%.log"
    on_dgcx(
        [recorded(), "small"], settings='Log = "~/a, b.log" mode=stw', env={"HOME": os.getcwd()}
    )
    assert collections_in("a, b.log")[0]["mode"] == "stw"
    assert '{"collection":1,' in on_dgcx([recorded(), "small"], settings="log=/dev/stderr").stderr


def test_a_log_can_share_a_redirected_stream():
    command = shlex.join(
        [str(DGCX), "run", "--log", "/dev/stdout", str(recorded()), "leaksAndWaits"]
    )
    run(["sh", "-c", f"{{ echo first; {command}; }} > all"], input="")
    lines = Path("all").read_text().splitlines()
    assert lines[0] == "first" and "ready" in lines and "exit_us" in lines[-1]


def test_a_log_replaces_nothing_else():
    Path("notes").write_text("precious")
    assert "did not write" in refusal("run", "--log", "notes", recorded(), "small")
    assert "did not write" in on_dgcx([recorded(), "small"], settings="log=notes").stderr
    assert Path("notes").read_text() == "precious"
    assert "No such file" in refusal("run", "--log", "missing/gc.log", recorded(), "small")
    assert "name of a file" in refusal("run", "--log", ".", recorded(), "small")


def test_a_full_disk_ends_the_log_and_not_the_program():
    assert on_dgcx([recorded(), "leaks"], settings="log=/dev/full").stderr.count("No space") == 1


def test_the_log_stays_out_of_the_programs_descriptors():
    with waiting("run", "--log", "gc.log", recorded(), "reusesDescriptors"):
        pass
    assert Path("own").read_text() == ""
    assert "explicit" in {line["cause"] for line in collections_in("gc.log")}


def test_nothing_is_recorded_unless_asked():
    with waiting("run", recorded(), "leaksAndWaits") as process:
        names = [path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/comm")]
        assert "dgcx-snapshots\n" not in names
        assert sorted(os.listdir(f"/proc/{process.pid}/fd")) == ["0", "1", "2"]
    assert os.listdir() == []


def test_the_summary_has_the_logs_figures():
    text = dgcx("report", write_log()).stdout
    assert re.search(r"Pauses of all threads +100 +50 us +90 us +99 us +100 us", text)
    assert "0.1% (5.05 ms)" in text and "steady" in text and "Nothing stands out" in text


def test_json_has_the_figures_of_the_text():
    report = json.loads(dgcx("report", "--json", write_log()).stdout)
    expected = {"count": 100, "p50_us": 50, "p90_us": 90, "p99_us": 99, "longest_us": 100}
    assert report["pauses"] == expected and report["stalled_us"] == 5050
    assert report["live_bytes"] == 50 * MIB and report["live_trend_bytes_per_second"] == 0
    assert [stall["length_us"] for stall in report["worst"]] == [100, 99, 98]


def test_minor_collections_say_nothing_of_live_data():
    text = dgcx("report", write_log(kind="minor", after_bytes=lambda n: n * MIB)).stdout
    assert "cannot tell" in text and "growing" not in text


def test_a_log_that_starts_in_the_middle_of_a_line_reads():
    whole = Path(write_log(10)).read_text()
    Path("tail.log").write_text(whole[whole.index('"start_us": 400000') :])
    text = dgcx("report", "tail.log").stdout
    assert "6 full" in text and "in the middle of the run" in text


LONG = {"mark_us": 40_000}
SYMPTOMS = {
    "keeps growing, by 10.0 MiB a second": {"after_bytes": lambda n: n * MIB},
    "mode=concurrent": {"pause": LONG},
    "since it is old": {"pause": LONG, "tracking_refused": "it is old"},
    "100 pauses missed the goal (roots): 40.0 ms at": {
        "pause": {**LONG, "missed": "roots"},
        "max_pause_us": 2000,
    },
    "signals blocked": {"pause": {"stop_us": 20_000}},
    "close to the limit": {"limit_bytes": 60 * MIB},
    "ran out of room": {"cause": "out of memory"},
    "Calls of GC.collect": {"cause": "explicit", "stalled_us": 10_000},
    "Destructors take": {"finalize_us": 9000, "stalled_us": 10_000},
    "is roots": {"stalled_us": 30_000, "root_bytes": 90, "scanned_bytes": 100},
    "min_growth=202M": {"stalled_us": 30_000},
}


@pytest.mark.parametrize("expected", SYMPTOMS)
def test_advice_says(expected):
    assert expected in dgcx("report", write_log(**SYMPTOMS[expected])).stdout


def test_a_log_reads_up_to_a_cut_and_as_editors_save_it():
    whole = Path(write_log(3)).read_bytes()
    for kept, count in ((len(whole) - 1, 3), (len(whole) - 30, 2), (whole.index(b"\n") + 5, 0)):
        Path("cut.log").write_bytes(whole[:kept])
        assert (f"{count} full" if count else "none") in dgcx("report", "cut.log").stdout
    Path("saved.log").write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n") + b"\r\n")
    assert dgcx("report", "saved.log").stdout == dgcx("report", "made.log").stdout


def test_a_wrong_file_is_named():
    whole = Path(write_log(3)).read_text()
    for text, cause in (
        ("", "is empty"),
        ("hello\n", "is not a log"),
        (whole[:30], "header is not whole"),
        (whole.replace('"version":1', '"version":2'), "Use a newer dgcx"),
        (whole.replace('"kind"', '"kine"'), "damaged at line 2: 'kind' is missing"),
        (whole.replace('"stall_us": 2', '"stall_us": -2'), "line 3: 'stall_us' has a wrong value"),
    ):
        Path("bad").write_text(text)
        assert cause in refusal("report", "bad"), cause
    assert "Read it with `dgcx heap`" in refusal("report", RELEASED / "1.heap")
    assert "No such file" in refusal("report", "missing")
    assert "Is a directory" in refusal("report", ".")
    assert "is not a log" in refusal("report", "/dev/zero")
    assert "would replace a record" in refusal("report", "made.log", "--html", "made.log")
    assert survives_damage("made.log", "report", "--html=page", "--trace=trace") > 0


def test_the_first_version_still_reads():
    assert re.search(r"Collections +3 full", dgcx("report", RELEASED / "1.log").stdout)
    report = json.loads(dgcx("report", "--json", RELEASED / "released.log").stdout)
    assert report["collections"] == {"concurrent": 2, "minor": 3} and report["has_exit"]
    assert report["tools"]["stops"] == 1


def test_a_trace_has_nested_slices():
    dgcx("run", "--log", "gc.log", awkward_copy(), "small")
    assert "\x1b" not in dgcx("report", "--trace", "gc.log").stdout
    events = json.loads(Path("gc.trace.json").read_text())["traceEvents"]
    assert events[0]["args"]["name"] == '<script>alert("1")&amp;\\\x1b[31m\ufffd\xe9'
    pauses, marks = ([e for e in events if e["name"] == name] for name in ("pause", "mark"))
    assert len(pauses) == len(collections_in("gc.log")) > 1
    for pause, mark in zip(pauses, marks, strict=True):
        assert pause["ts"] <= mark["ts"] and mark["ts"] + mark["dur"] == pause["ts"] + pause["dur"]


@pytest.mark.heavy
def test_the_page_draws_its_charts_in_chromium():
    dgcx("run", "--log", "gc.log", awkward_copy(), "leaks")
    dgcx("report", "gc.log", "--html")
    with Browser() as browser:
        browser.open(Path("gc.html").resolve().as_uri())
        assert len(browser.seen("Network.requestWillBeSent")) == 1
        assert browser.evaluate("document.scripts.length") == 0
        title = browser.evaluate("document.querySelector('h1').textContent")
        assert title.startswith('<script>alert("1")&amp;\\\\x1b[31m\ufffd\xe9 (process ')
        boxes = "[...document.querySelectorAll('{}')].map(e => e.getBBox().{})"
        assert min(browser.evaluate(boxes.format("polyline", "width"))) > 400
        heights = browser.evaluate(boxes.format("rect", "height"))
        assert len(heights) > 20 and 80 < max(heights) < 170


def test_a_long_log_makes_a_small_page():
    dgcx("report", write_log(20_000), "--html", "long.html")
    assert Path("long.html").stat().st_size < 300_000
