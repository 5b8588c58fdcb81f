"""Plants each bug in a copy of the source, and names the first test of `make check` that fails.

Usage: run.py FOLDER [WORD...]. The copy goes in FOLDER. Words choose among the bugs by name.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from bugs import BUGS, Bug

SOURCE = Path(__file__).resolve().parents[2]


def make(build: Path, *arguments: str, check: bool = False) -> subprocess.CompletedProcess[str]:
    command = ["make", "-s", f"-j{os.cpu_count()}", "-C", str(build), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=check)


def configured_copy(folder: Path) -> Path:
    """Returns the copy's build folder."""
    shutil.rmtree(folder, ignore_errors=True)
    for name in subprocess.check_output(["git", "ls-files"], cwd=SOURCE, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCE / name, folder / name)
    build = folder / "build"
    build.mkdir()
    subprocess.run(["autoreconf", "-i"], cwd=folder, check=True, capture_output=True)
    subprocess.run(["../configure", "-q", "CXXFLAGS=-O2"], cwd=build, check=True)
    return build


def failure_in(build: Path, suite: str) -> str | None:
    done = make(build, "check", f"TESTS={suite}")
    failure = re.search(r"^(FAIL|ERROR): (.*)", done.stdout, re.MULTILINE)
    if done.returncode != 0 and not failure:
        sys.exit(f"the copy does not build:\n{done.stderr[-2000:]}")
    return failure[2] if failure else None


def first_failure(build: Path, bug: Bug, suites: list[str]) -> tuple[str, str] | None:
    path = build.parent / bug.file
    right = path.read_text()
    path.write_text(right.replace(bug.right, bug.wrong))
    try:
        return next(((s, failure) for s in suites if (failure := failure_in(build, s))), None)
    finally:
        path.write_text(right)


def main() -> int:
    folder, *words = sys.argv[1:]
    bugs = [bug for bug in BUGS if all(word in bug.name for word in words)]
    if not bugs:
        sys.exit(f"no bug has {words} in its name")
    for bug in bugs:
        if (SOURCE / bug.file).read_text().count(bug.right) != 1:
            sys.exit(f"{bug.name}: its text is not in {bug.file} exactly once")
    build = configured_copy(Path(folder).resolve())
    suites = make(build, "--eval=suites: ; @echo $(TESTS)", "suites", check=True).stdout.split()

    caught = []
    for bug in bugs:
        found = first_failure(build, bug, suites)
        print(f"{bug.name}: {found[1] if found else 'NOT CAUGHT'}", flush=True)
        caught += [found[0]] if found else []
    for suite in set(caught):
        if failure := failure_in(build, suite):
            sys.exit(f"this fails with no bug planted: {failure}")
    print(f"{len(caught)} of {len(bugs)} bugs caught")
    return int(len(caught) != len(bugs))


sys.exit(main())
