"""The tools name the true cause of each everyday ailment, and no other."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from harness import COMPILERS, GDC, LDC, NEWEST_LDC, on_dgcx
from modes import need_tracking
from records import ailments, dgcx, eventually, lines_of, recorded, status_of, waiting

MIB = 1 << 20


def report_on(case, compiler=LDC, settings=""):
    on_dgcx([ailments(compiler), case], settings=f"log=gc.log,{settings}")
    return json.loads(dgcx("report", "--json", "gc.log").stdout)


def advice_on(case, compiler=LDC):
    return "\n".join(report_on(case, compiler)["advice"])


def test_a_bounded_cache_is_no_leak():
    need_tracking()
    report = report_on("boundedCache", settings="mode=generational")
    assert report["collections"]["minor"] > 0
    assert "keeps growing" not in "".join(report["advice"])
    assert report["live_bytes"] < 24 * MIB


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_growth_in_malloc_is_not_put_down_to_the_collector(compiler):
    advice = advice_on("mallocLeak", compiler)
    assert "Memory outside the collector keeps growing" in advice and "Live data" not in advice


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_slow_destructor_is_named(compiler):
    assert "above all that of ailments.Connection: " in advice_on("slowDestructors", compiler)


@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_the_caller_of_collect_is_named(compiler):
    advice = advice_on("collectsByHand", compiler)
    assert re.search(r"above all from ailments.libraryHelper at \S*ailments.d:\d+", advice)
    assert re.search(r"\d\d:\d\d:\d\d\S* +full collection", dgcx("report", "gc.log").stdout)


def test_the_logs_of_a_runs_other_processes_are_pointed_out():
    with waiting("run", "--log", "gc.log", recorded(), "forks") as parent:
        child = int(parent.greeting.split()[0])
    assert f"gc.log.{child}`" in dgcx("report", "gc.log").stdout
    both = json.loads(dgcx("report", "--json", "gc.log", f"gc.log.{child}").stdout)
    assert [report["pid"] for report in both] == [parent.pid, child]
    assert "Other processes" not in str(both)


def test_the_tools_own_stops_are_marked_as_theirs():
    with waiting("run", "--log", "gc.log", "--snapshots", recorded(), "leaksAndWaits") as process:
        dgcx("heap", process.pid)
    assert json.loads(dgcx("report", "--json", "gc.log").stdout)["tools"]["stops"] == 1
    on_dgcx([recorded(), "small"], settings="log=gc.log,profile=profile")
    report = json.loads(dgcx("report", "--json", "gc.log").stdout)
    assert report["tools"]["stops"] == 1 and "profile" not in report["causes"]


# GDC keeps the registers, and so this pointer, in the Fiber.
@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_parked_fibers_are_grouped_by_their_function(compiler):
    text = dgcx("heap", "--why", "Request", "--", ailments(compiler), "parkedFibers").stdout
    assert re.search(r"in (49\d|500) blocks, held by .*fibers? .*ailments.awaitReply", text), text


@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_what_one_object_holds_is_split_by_path_and_its_growth_is_found(compiler):
    with waiting("run", "--snapshots", ailments(compiler), "oneOwner") as process:
        listing = dgcx("heap", process.pid, "-o", "a", "--heapsnapshot", "a.json").stdout
        print(file=process.stdin, flush=True)
        process.stdout.readline()
        growth = dgcx("heap", process.pid, "-o", "b", "--since", "a").stdout
    many, few = dgcx("heap", "a", "--why", "Item").stdout.split("\n\n")[2:4]
    assert "in 39,000 blocks" in many and ".many " in many and ".few " not in many
    assert "in 1,000 blocks" in few and ".few " in few
    holders = listing.split("Holder\n")[1].splitlines()
    assert holders[0].endswith("the global ailments.app")
    assert "many" in holders[2] and any("cache" in holder for holder in holders)
    assert "of ailments.Item, from 39,000 to 60,000 blocks" in growth.split("\n\n")[1]
    assert "Request" not in growth and ".few" not in growth

    dgcx("heap", "b", "--heapsnapshot", "b.json")
    assert ids_of("ailments.Request", "a.json") == ids_of("ailments.Request", "b.json")
    assert ids_of("ailments.Item", "a.json") < ids_of("ailments.Item", "b.json")


def ids_of(name, path):
    export = json.loads(Path(path).read_text())
    fields, nodes = export["snapshot"]["meta"]["node_fields"], export["nodes"]
    names, ids = (nodes[fields.index(field) :: len(fields)] for field in ("name", "id"))
    found = {id_ for index, id_ in zip(names, ids, strict=True) if export["strings"][index] == name}
    assert found
    return found


def test_a_peak_is_explained():
    # Left to adapt, it takes too few samples of so short a run for an estimate to hold.
    text = dgcx("profile", "--sample=32K", "--", ailments(), "peaks").stdout
    peak, at_exit = text.split("Live at the peak")[1].split("Still live")
    assert re.search(r" [4-6]\d\.\d MiB .* ailments.Request +ailments.fillCache", peak), text
    assert "ailments.Request " not in at_exit
    text = dgcx("heap", "--at", "30M", "--why", "Request", "--", ailments(), "peaks").stdout
    assert re.search(r"[3-5]\d\.\d MiB in [\d,]+ blocks, held by the global ailments.app", text)


@pytest.mark.parametrize("compiler", [LDC, COMPILERS[0], NEWEST_LDC])
def test_an_idle_program_is_collected_once_and_runs_no_destructor(compiler):
    env = {"DGCX_OPTS": "idle=300ms,log=gc.log,verify=1"}
    with waiting("run", ailments(compiler), "dropsCacheAndWaits", env=env) as process:
        eventually(lambda: status_of(process.pid)["heap_bytes"] < 32 * MIB)
        for _ in range(3):  # Each takes longer than the period.
            assert status_of(process.pid)["live_bytes"] < 8 * MIB
    meanwhile, later = (int(line.split()[0]) for line in process.output.splitlines())
    assert meanwhile == 0 and later > 90
    assert [line.get("cause") for line in lines_of("gc.log")].count("idle") == 1


def test_a_log_follows_truncation_and_renaming():
    def has_collections(name):
        return os.path.exists(name) and Path(name).read_text().count('{"collection"') > 2

    with waiting("run", "--log", "gc.log", ailments(), "works") as process:
        eventually(lambda: has_collections("gc.log"))
        os.truncate("gc.log", 0)
        eventually(lambda: has_collections("gc.log"))
        os.rename("gc.log", "gc.log.1")
        eventually(lambda: has_collections("gc.log"))
    assert b"\0" not in Path("gc.log.1").read_bytes()
    old, new, both = (
        json.loads(dgcx("report", "--json", *names).stdout)
        for names in (["gc.log.1"], ["gc.log"], ["gc.log", "gc.log.1"])
    )
    assert old["starts_midway"] and not old["has_exit"] and new["has_exit"]
    assert new["pid"] == both["pid"] == process.pid
    assert both["pauses"]["count"] == old["pauses"]["count"] + new["pauses"]["count"]


CLIENT = """import socket
for _ in range(4):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect("socket")
        print(client.recv(99))
"""


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_a_server_is_compared_under_load(compiler):
    Path("client.py").write_text(CLIENT)
    command = ["--load", f"{sys.executable} client.py", "--", ailments(compiler), "serves"]
    report = json.loads(dgcx("diff", "--json", *command).stdout)
    assert report["verdict"] == "same"
    for collector in ("stock", "dgcx"):
        pauses = report[collector]["runs"][0]["pauses"]
        assert pauses["collections"] > 4
        assert 0 < pauses["longest_seconds"] < pauses["total_seconds"]
    assert re.search(r"longest \(ms\) +[\d.]+ +[\d.]+", dgcx("diff", *command).stdout)


def test_a_server_that_ends_early_is_reported():
    done = dgcx("diff", "--load", "true", "--", recorded(), "small", status=126)
    assert "ended before its load began" in done.stderr


def test_a_setting_that_stock_ignores_says_so():
    done = dgcx("run", recorded(), "small", env={"DGCX_OPTS": "gc=stock,log=gc.log"})
    assert "log has no effect under gc=stock" in done.stderr and os.listdir() == []
