"""Counts the results in a build folder, and takes a skip that is not expected for a failure.

Usage: skips.py FOLDER. The probe is built under DGCX_BUILD.
"""

import os
import platform
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from harness import SOURCE, run
from modes import NO_HUGE_PAGES, NO_TRACKING, NO_TWIN, lacks

EMULATED = "aarch64|riscv64"


@dataclass(frozen=True)
class Expected:
    """Each pattern must match in full. The build that is no port is called native."""

    reason: str
    test: str = ".*"  # The program's name, a space, and the case's name.
    port: str = "native"
    # Asks the machine, and never dgcx. It is given the groups of the reason.
    when: Callable[..., bool] = lambda: True


def fails(*command):
    return not shutil.which(command[0]) or run(command, status=None).returncode != 0


def apt_lacks(program):
    return fails("apt-get", "install", "-s", {"girtod": "gir-to-d"}.get(program, program))


def is_another_release(name, release):
    program = {"ldc": "ldc2"}.get(name, name)
    return not fails(program, "--version") and release not in run([program, "--version"]).stdout


EXPECTED = [
    Expected(r"ldc-1\.28 ships no static runtime", r".*\bldc-1\.28\b.*", "native|checked"),
    Expected("this is no checked build", r"base_test Lock\..*", "(?!checked).*"),
    # What a port cannot do.
    Expected(
        NO_TRACKING,
        r"(arch|gcx)_test (WriteProtection\.|Machine\.ARangeWithAHole|ConcurrentThreads\.).*",
        EMULATED,
    ),
    Expected(NO_TWIN, r"(arch|gcx)_test (TwinTest|ConcurrentThreads)\..*", EMULATED),
    Expected(NO_HUGE_PAGES, r"gcx_test (Scavenging\.HolesAreSafe|Backed\..*HugePages).*", EMULATED),
    Expected("the heap's range had to be reserved", r"gcx_test Backed\..*", f"tsan|{EMULATED}"),
    Expected(
        "blocking regions are off under an emulator or sanitizer",
        "c_api_test .*",
        f"asan|{EMULATED}",
    ),
    Expected("this emulator cannot mask every signal", r"c_api_test Masks\.ReadBack.*", EMULATED),
    Expected("this emulator wipes no page at a fork", r"gcx_test Forking\.AnUnann.*", EMULATED),
    Expected("no D programs are built for riscv64", "port_checks .*", "riscv64"),
    # What the machine explains.
    Expected(
        f"({NO_TRACKING}|{NO_TWIN}|{NO_HUGE_PAGES})", port=".*", when=lambda what: what in lacks()
    ),
    Expected("only root can .*|changing user needs root", when=lambda: os.geteuid() != 0),
    Expected("mlockall is not allowed", "test_guest .*"),
    Expected("only one CPU", when=lambda: len(os.sched_getaffinity(0)) == 1),
    Expected(".* needs (?:the x86 trap flag|x86-64)", when=lambda: platform.machine() != "x86_64"),
    Expected("this is not a git checkout", when=lambda: not (SOURCE / ".git").exists()),
    Expected(
        "this system does not allow that confinement",
        r"test_modes .*\[no-proc\]",
        when=lambda: fails("unshare", "--user", "--mount", "true"),
    ),
    Expected(
        "no mount namespace can be made, or the kernel has no huge pages",
        "test_environment .*",
        when=lambda: fails("unshare", "-rm", "test", "-d", "/sys/kernel/mm/transparent_hugepage"),
    ),
    Expected(
        "no container can be made",
        "test_status .*",
        when=lambda: fails("unshare", "-r", "--ipc", "--pid", "--net", "--fork", "true"),
    ),
    Expected("the sources are configured in place", when=(SOURCE / "config.status").exists),
    # The program that reports these has asked only the kernel.
    Expected("this system does not offer /dev/userfaultfd", "test_modes .*"),
    Expected(r"this system does not offer (?:(?:\w+ )?io_uring|O_DIRECT)", "test_hazards .*"),
    Expected(
        "no mount namespace can be made, or there is no /usr/lib/debug",
        "test_static .*",
        when=lambda: fails("unshare", "-rm", "test", "-d", "/usr/lib/debug"),
    ),
    # What scripts/test has no way to install.
    Expected("DMD is not set", when=lambda: not os.environ.get("DMD")),
    Expected("(gdc-11|chromium|dub|dustmite|girtod|sambamba) is not installed", when=apt_lacks),
    Expected(
        r"(?:.*/bin/(?:ldc2|dub)|ldc-1\.42\.0) is not installed",
        when=lambda: not shutil.which("micromamba"),
    ),
    Expected(
        r"(ldc|gdc)-(1\.30\.0|12\.2\.0) is not installed",
        "test_conformance .*",
        when=is_another_release,
    ),
]


def is_expected(port, test, reason):
    return any(
        (match := re.fullmatch(each.reason, reason))
        and re.fullmatch(each.test, test)
        and re.fullmatch(each.port, port)
        and each.when(*match.groups())
        for each in EXPECTED
    )


def skips_in(log):
    """The name of each skipped case, and the reason, which GoogleTest prints ahead of it."""
    reason = ""
    lines = log.splitlines()
    for previous, line in zip(["", *lines], lines, strict=False):
        if previous.endswith(": Skipped"):
            reason = line
        if skip := re.fullmatch(r"SKIP: \S+ \d+ (.*?) # SKIP ?(.*)", line):
            yield skip[1], skip[2] or reason
            reason = ""


def automake_results(path):
    """For each case of a GoogleTest program: its result, and for a skip its name and reason."""
    results = re.findall(r"^:test-result: (\w+)", path.read_text(), re.MULTILINE)
    skips = skips_in(path.with_suffix(".log").read_text(errors="replace"))
    for result in results:
        # A program may also skip as a whole, without naming its cases.
        case, reason = next(skips, ("(all)", "")) if result == "SKIP" else ("", "")
        yield result, f"{path.stem} {case}", reason


def pytest_results(path):
    for case in ElementTree.parse(path).iter("testcase"):
        name = f"{case.get('classname').rpartition('.')[2]} {case.get('name')}"
        if case.find("failure") is not None or case.find("error") is not None:
            yield "FAIL", name, ""
        elif (skip := case.find("skipped")) is not None:
            yield "SKIP", name, skip.get("message")
        else:
            yield "PASS", name, ""


READERS = {".trs": automake_results, ".xml": pytest_results}


def results_in(build):
    """Each with its port before it."""
    for folder in [build, *sorted(build.glob("ports/*"))]:
        port = folder.name if folder.parent.name == "ports" else "native"
        for path in sorted(folder.glob("tests/*.*")):
            if path.suffix in READERS:
                yield from ((port, *result) for result in READERS[path.suffix](path))


def main(build, status_of_runs="0"):
    counts = Counter()
    for port, result, test, reason in results_in(build):
        if result == "SKIP" and not is_expected(port, test, reason):
            print(f"FAIL: {port}: {test}: unexpected skip: {reason}")
            result = "FAIL"
        counts[result] += 1
    failed = counts.total() - counts["PASS"] - counts["SKIP"]
    # A build or a runner that breaks leaves no result.
    failed = max(failed, int(status_of_runs != "0"))
    print(f"{counts['PASS']} passed, {failed} failed, {counts['SKIP']} skipped")
    return int(failed != 0 or counts["PASS"] == 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), *sys.argv[2:]))
