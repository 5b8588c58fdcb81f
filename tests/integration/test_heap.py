"""Snapshots, and `dgcx heap`."""

import contextlib
import errno
import json
import os
import pty
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from browser import Browser
from harness import COMPILERS, DGCX, GDC, LDC, NEWEST_LDC, Skip, build_c, c_flags, run
from modes import need_tracking
from records import RELEASED, awkward_copy, dgcx, recorded, refusal, survives_damage, waiting

HOLDERS = {
    "Local": "the global recorded.local of the main thread",
    "int[]": "the global recorded.arrays\n",
    "InWorker": r"the global recorded.perThread of thread \d+",
    "Rooted": "a root from GC.addRoot",
    "Ranged": r"a range from GC.addRange, of 32 B at 0x\w+\n +\+16 ",
    "OnStack": "the stack of the main thread",
    "InFiber": "the stack of 1 fiber in recorded.plantRoots",
}


def counts(text):
    rows = re.findall(r"^ +[\d.]+ \w+ +[\d.]+% +([\d,]+)  (.+)$", text, re.MULTILINE)
    return {name: int(count.replace(",", "")) for count, name in rows}


def why(name, path="h"):
    return dgcx("heap", path, "--why", name).stdout


def assert_hoard_holds_the_leak(text):
    assert re.search(
        r"in 20,000 blocks, held by the global recorded.hoard of the main thread", text
    ), text


@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_idle_program_names_each_root(compiler):
    with waiting("run", "--snapshots", recorded(compiler), "idles") as process:
        text = dgcx("heap", process.pid, "-o", "h", "--top", "100").stdout
    assert text.startswith(f"recorded (process {process.pid}) has ")
    assert os.stat("h").st_mode & 0o777 == 0o600
    types = counts(text)
    assert types.get("recorded.Dropped", 0) < 10, text
    assert {"int[]", "recorded.Shared*[]", "double[3][]"} <= set(types), text
    for name, holder in HOLDERS.items():
        assert re.search(f"held by {holder}", why(name)), why(name)
    if 2104 <= compiler.version <= 2110:  # These give no type for a single struct.
        assert types["(untyped, 16 B)"] >= 1000
    else:
        assert types["recorded.Link"] == 1000 and "a chain of 999 more" in why("recorded.Shared")


@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_a_linked_program_serves_snapshots(compiler):
    program = recorded(compiler, *compiler.dgcx_flags(), static=True)
    with waiting("run", "--snapshots", program, "leaksAndWaits") as process:
        assert_hoard_holds_the_leak(why("Kept", process.pid))
        why("Kept", process.pid)
    assert sorted(os.listdir()) == [f"recorded.{process.pid}.{end}" for end in ("2.heap", "heap")]


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
@pytest.mark.parametrize("setting", ["mode=stw", "mode=concurrent", "stopper=runtime"])
def test_snapshots_do_not_disturb_a_busy_program(setting, compiler):
    if setting == "mode=concurrent":
        need_tracking()
    env = {"DGCX_OPTS": f"{setting},verify=1,poison=1,log=log,profile=profile"}
    with waiting("run", "--snapshots", recorded(compiler), "busy", env=env) as process:
        for _ in range(15):
            assert "core.thread.osthread.Thread" in counts(
                dgcx("heap", process.pid, "-o", "h").stdout
            )


def test_a_forked_child_serves_snapshots():
    with waiting("run", "--snapshots", recorded(), "forks") as parent:
        for pid, count in ((parent.pid, 300), (parent.greeting.split()[0], 900)):
            assert counts(dgcx("heap", pid).stdout)["recorded.Kept"] == count


def test_a_program_that_closes_its_descriptors_serves_snapshots():
    with waiting("run", "--snapshots", recorded(), "reusesDescriptors") as process:
        assert counts(dgcx("heap", process.pid).stdout)["recorded.Kept"] == 300


def test_only_the_same_user_can_ask():
    if os.geteuid() != 0:
        raise Skip("changing user needs root")
    with (
        waiting("run", "--snapshots", recorded(), "leaksAndWaits") as process,
        open("h", "w") as file,
    ):
        with socket.socket(socket.AF_UNIX) as client:
            os.seteuid(65534)
            try:
                client.connect(f"\0dgcx-snapshots-{process.pid}".ljust(108, "\0"))
            finally:
                os.seteuid(0)
            with contextlib.suppress(BrokenPipeError):  # It may have been refused already.
                socket.send_fds(client, [b"\0"], [file.fileno()])
            assert client.recv(1) == bytes([errno.EACCES])
        assert os.stat("h").st_size == 0
        dgcx("heap", process.pid)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_snapshot_at_exit_has_the_leak(compiler):
    assert_hoard_holds_the_leak(
        dgcx("heap", "--why", "Kept", "--", recorded(compiler), "leaks").stdout
    )
    assert os.stat("recorded.heap").st_mode & 0o777 == 0o600


@pytest.mark.parametrize("compiler", [LDC, COMPILERS[0], NEWEST_LDC])
def test_exit_leaves_a_snapshot(compiler):
    done = dgcx("heap", "--why", "Kept", "--", recorded(compiler), "leaksAndExits", status=3)
    assert_hoard_holds_the_leak(done.stdout)


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
@pytest.mark.parametrize("option", ["cleanup:none", "cleanup:finalize"])
def test_any_cleanup_leaves_a_snapshot(option, compiler):
    command = [recorded(compiler), "leaks", f"--DRT-gcopt={option}"]
    assert_hoard_holds_the_leak(dgcx("heap", "--why", "Kept", "--", *command).stdout)


def test_the_api_takes_a_snapshot():
    done = run([build_c("snapshot_api.c", *c_flags())])
    failures = [os.strerror(error) for error in (errno.ENOENT, errno.ENOSPC, errno.EDEADLK)]
    assert done.stdout.splitlines() == ["taken", *failures]
    assert os.stat("api.heap").st_mode & 0o777 == 0o600
    text = why("(untyped)", "api.heap")
    assert "in 1,000 blocks, held by the global head" in text and "snapshots=1" in text


def test_types_are_found_as_people_type_them():
    with waiting("run", "--snapshots", recorded(), "idles") as process:
        dgcx("heap", process.pid, "-o", "h")
    for typed, name in (
        ("recorded.Local", "recorded.Local"),
        (" local ", "recorded.Local"),
        ("Shared *[]", "recorded.Shared*[]"),
        ("Box!(int[4])", "recorded.Box!(int[4]).Box"),
        ("int", "int[]"),
    ):
        assert f"\n{name}: " in why(typed), typed
    assert "Similar ones are:\n  recorded.Ro" in refusal("heap", "h", "--why", "Root")
    assert "The largest are:" in refusal("heap", "h", "--why", "Absent")


def test_the_export_is_the_same_graph():
    with waiting("run", "--snapshots", awkward_copy(), "idles") as process:
        text = dgcx("heap", process.pid, "-o", "h", "--heapsnapshot", "out", "--top=100").stdout
    assert "\x1b" not in text and os.stat("out").st_mode & 0o777 == 0o600
    export = json.loads(Path("out").read_text())
    meta, strings = export["snapshot"]["meta"], export["strings"]

    def records(kind):
        fields, flat = meta[f"{kind}_fields"], export[f"{kind}s"]
        assert len(flat) == export["snapshot"][f"{kind}_count"] * len(fields)
        return [dict(zip(fields, flat[i:], strict=False)) for i in range(0, len(flat), len(fields))]

    nodes, edges = records("node"), iter(records("edge"))
    for node in nodes:
        node["to"] = [nodes[next(edges)["to_node"] // 6] for _ in range(node["edge_count"])]
    assert next(edges, None) is None and strings[0].startswith('<script>alert("1")')
    for name, count in counts(text).items():
        assert sum(strings[node["name"]] == name for node in nodes) == count, name
    (node,) = (n for n in nodes[0]["to"] if strings[n["name"]] == "the global recorded.chain")
    for _ in range(1001):
        (node,) = node["to"]
    assert (strings[node["name"]], node["self_size"]) == ("recorded.Shared", 32)


# DevTools' own engine, which has no public interface.
RETAINED_SIZES = """(async (text) => {
  const worker = await import('./entrypoints/heap_snapshot_worker/heap_snapshot_worker.js');
  if (!worker.HeapSnapshot?.SecondaryInitManager) return null;
  const loader = new worker.HeapSnapshotLoader.HeapSnapshotLoader({sendEvent() {}});
  loader.write(text);
  loader.close();
  await loader.parsingComplete;
  const channel = new MessageChannel();
  new worker.HeapSnapshot.SecondaryInitManager(channel.port2);
  const classes = (await loader.buildSnapshot(channel.port1)).aggregatesWithFilter({});
  return Object.fromEntries(Object.values(classes).map(each => [each.name, each.maxRet]));
})"""


@pytest.mark.heavy
def test_devtools_show_retained_sizes():
    dgcx("heap", "--heapsnapshot", "out", "--", recorded(), "idles", input="")
    with Browser() as browser:
        browser.open("devtools://devtools/bundled/devtools_app.html")
        retained = browser.evaluate(f"{RETAINED_SIZES}({json.dumps(Path('out').read_text())})")
    if retained is None:
        raise Skip("this Chromium's DevTools are laid out differently")
    assert retained["recorded.Link"] == 1000 * 16 + 32


@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_a_program_can_end_while_it_is_asked(compiler):
    for _ in range(10):
        with waiting("run", "--snapshots", recorded(compiler), "busy") as process:
            command = ["sh", "-c", f"while '{DGCX}' heap {process.pid} -o h; do :; done"]
            asker = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            asker.stdout.readline()
        assert b"cannot take a snapshot" in asker.communicate()[1]


def test_a_snapshot_reads_up_to_a_cut_and_survives_damage():
    dgcx("heap", "-o", "h", "--", recorded(), "leaks")
    whole = Path("h").read_bytes()
    found = []
    for share in (0.5, 0.75, 0.999):
        Path("cut").write_bytes(whole[: int(len(whole) * share)])
        text = dgcx("heap", "cut", "--heapsnapshot", "out").stdout
        assert "cut off" in text and "recorded.hoard" in why("Kept", "cut")
        found.append(counts(text)["recorded.Kept"])
    assert 0 < found[0] < found[1] < found[2] < 20_000
    Path("cut").write_bytes(whole[: whole.index(b'{"thread"') + 3])
    assert "0 blocks" in dgcx("heap", "cut").stdout
    assert survives_damage("h", "heap", "--heapsnapshot", "out") > 0


def test_progress_shows_on_a_terminal_only():
    assert "%" not in dgcx("heap", "-o", "h", "--", recorded(), "wide").stderr
    reader, terminal = pty.openpty()
    command = [DGCX, "heap", "h", "--why", "Kept"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal):
        os.close(terminal)
        shown = b""
        while b"Following references: 9" not in shown:
            shown += os.read(reader, 1 << 16)
    assert b"Reading the snapshot: 5" in shown


def test_mistakes_are_named():
    with waiting("run", recorded(), "leaksAndWaits") as process:
        assert "dgcx run --snapshots" in refusal("heap", process.pid)
    assert "no such process" in refusal("heap", process.pid)
    assert "ended by a signal" in dgcx("heap", "--", recorded(), "leaksAndDies", status=137).stderr
    assert "is a program" in refusal("heap", recorded())
    assert "Give one of" in refusal("heap")
    assert os.listdir() == []
    shutil.copy(RELEASED / "1.heap", "h")
    assert "would replace a record" in refusal("heap", "h", "--heapsnapshot", "h")


def test_the_first_version_still_reads():
    done = dgcx("heap", RELEASED / "1.heap")
    assert counts(done.stdout)["recorded.Kept"] == 300 and "cut off" not in done.stdout
    text = dgcx("heap", RELEASED / "released.heap").stdout
    assert "32.2 KiB in 302 blocks live" in text and "cut off" not in text
