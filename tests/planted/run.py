"""Plants each bug in a copy of the source, and checks that its test passes before and fails after.

Usage: run.py FOLDER [WORD...]. The copy goes in FOLDER. Words choose among the bugs by name.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from bugs import BUGS, Bug

SOURCE = Path(__file__).resolve().parents[2]
# A bug may make its test hang.
TIME_LIMIT = ["timeout", "-s", "KILL", "300"]


def make(build: Path, *arguments: str) -> list[str]:
    return ["make", "-s", f"-j{os.cpu_count()}", "-C", str(build), *arguments]


def configured_copy(folder: Path) -> Path:
    """Returns the copy's build folder."""
    shutil.rmtree(folder, ignore_errors=True)
    for name in subprocess.check_output(["git", "ls-files"], cwd=SOURCE, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCE / name, folder / name)
    build = folder / "build"
    build.mkdir()
    subprocess.run(["autoreconf", "-i"], cwd=folder, check=True, capture_output=True)
    subprocess.run(["../configure", "-q", "CXXFLAGS=-O1"], cwd=build, check=True)
    return build


def passes(build: Path, bug: Bug) -> bool:
    """A test that is skipped or missing passes, and so catches nothing."""
    if bug.suite.endswith(".py"):
        target = "all"
        file = build.parent / "tests/integration" / bug.suite
        chosen = f"INTEGRATION=-n0 -x -k {shlex.quote(bug.test)}"
        test = make(build, "check-integration", f"INTEGRATION_FILES={file}", chosen)
    else:
        target = f"tests/{bug.suite}"
        test = [str(build / target), f"--gtest_filter={bug.test}"]
    built = subprocess.run(make(build, target), capture_output=True, text=True, check=False)
    if built.returncode != 0:
        sys.exit(f"{bug.name}: the copy does not build:\n{built.stderr[-2000:]}")
    return subprocess.run(TIME_LIMIT + test, capture_output=True, check=False).returncode == 0


def is_caught(build: Path, bug: Bug) -> bool:
    path = build.parent / bug.file
    right = path.read_text()
    path.write_text(right.replace(bug.right, bug.wrong))
    try:
        return not passes(build, bug)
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
    for bug in bugs:
        if not passes(build, bug):
            sys.exit(f"this fails with no bug planted: {bug.suite} {bug.test}")

    caught = 0
    for bug in bugs:
        found = is_caught(build, bug)
        print(f"{bug.name}: {bug.test if found else 'NOT CAUGHT'}", flush=True)
        caught += found
    print(f"{caught} of {len(bugs)} bugs caught")
    return int(caught != len(bugs))


sys.exit(main())
