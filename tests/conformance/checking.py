"""Builds one module's unit tests, and runs them on stock, on dgcx and on dgcx under stress."""

import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import (
    DMD,
    GDC,
    LDC,
    NEWEST_LDC,
    SCRATCH,
    Compiler,
    Skip,
    cached,
    on_dgcx,
    run,
)
from modes import MODES, assert_cycles_ran, can_track
from upstream import Module, Omission, modules_with_tests, read_omissions, source_without

HERE = Path(__file__).resolve().parent

# Line numbers hold for one release only.
RELEASES = {LDC: "ldc-1.30.0", NEWEST_LDC: "ldc-1.42.0", GDC: "gdc-12.2.0", DMD: "dmd-2.113.0"}
EXCEPTIONS = list(read_omissions(HERE / "exceptions.ini", list(RELEASES.values())))
LEFT_OUT = list(read_omissions(HERE / "left_out.ini", list(RELEASES.values())))
UNSTRESSED = list(read_omissions(HERE / "unstressed.ini", list(RELEASES.values())))

# About how many collections a module gets under stress, if it allocates that often.
STRESS_COLLECTIONS = 2000
COUNTING_INTERVAL = 4999
# A module that allocates so seldom that stress forces fewer may never reach a concurrent cycle.
ENOUGH_FOR_EVERY_CYCLE = 20

# In these GDC calls lambdas that it never emits, so they link only if it inlines the calls.
GDC_MUST_INLINE = {
    "std",
    "std.algorithm.iteration",
    "std.algorithm.searching",
    "std.algorithm.setops",
    "std.checkedint",
    "std.concurrency",
    "std.datetime.date",
    "std.datetime.systime",
    "std.demangle",
    "std.file",
    "std.format",
    "std.json",
    "std.numeric",
    "std.typecons",
    "std.uni",
    "std.variant",
}

# A test takes the linkage of its place, which may be D, C or C++.
TEST_SYMBOL = re.compile(r"__unittest_L\d+_C\d+(_\d+)?([FU](N[a-z])*Zv|E?v)?$", re.MULTILINE)


class NotOnStock(Skip):
    """The module gives dgcx nothing to conform to."""


def is_installed(compiler: Compiler) -> bool:
    if not shutil.which(compiler.path):
        return False
    name, release = RELEASES[compiler].split("-")
    version: str = run([compiler.path, "--version"]).stdout.splitlines()[0]
    return version.endswith(f"({release}):" if name == "ldc" else release)


def shipped_modules(compiler: Compiler) -> dict[str, Module]:
    if compiler.is_gdc:
        folders = {Path(run([compiler.path, "-print-file-name=include/d"]).stdout.strip())}
    else:
        # DMD keeps druntime and Phobos apart.
        imports = run([compiler.path, "-v", "-o-", HERE / "imports.d"]).stdout
        found = re.findall(r"^import\s.*\((.*)/(?:object|std/meta)\.d\)", imports, re.MULTILINE)
        folders = {Path(folder) for folder in found}
    return {module.name: module for each in sorted(folders) for module in modules_with_tests(each)}


def listed_for(compiler: Compiler, module: Module, omissions: list[Omission]) -> list[Omission]:
    return [o for o in omissions if (o.release, o.module) == (RELEASES[compiler], module.name)]


def is_built_for_cet(gdc_import_folder: Path) -> bool:
    """If so, GDC's library switches fibers in another way, which its sources must be told."""
    return "GNU_Enable_CET = true" in (gdc_import_folder / "gcc" / "config.d").read_text()


def unit_test_flags(compiler: Compiler, module: Module) -> list[str]:
    """The versions and previews are those that the libraries' own builds test with."""
    if compiler.is_gdc:
        flags, version, preview = ["-funittest", "-fall-instantiations"], "-fversion", "-fpreview"
        if module.name in GDC_MUST_INLINE:
            flags += ["-O1", "-finline-small-functions"]
        if module.name == "core.thread.fiber" and is_built_for_cet(module.source.parents[2]):
            flags.append("-fversion=CET")
    elif compiler.is_dmd:
        flags, version, preview = ["-unittest", "-allinst", "-fPIC"], "-version", "-preview"
    else:
        flags = ["-unittest", "-linkonce-templates", "-disable-verify"]
        version, preview = "-d-version", "-preview"
    flags += [f"{version}={name}" for name in ("CoreUnittest", "StdUnittest")]
    return flags + [f"{preview}={name}" for name in ("dip1000", "dtorfields", "fieldwise")]


def compile_tests(compiler: Compiler, module: Module, omissions: list[Omission]) -> Path:
    lines = []
    for omission in omissions:
        if omission.line is None:
            raise Skip(f"left out: {omission.reason}")
        lines.append(omission.line)
    source = source_without(module, lines, SCRATCH)
    command = [compiler.path, "-c", *unit_test_flags(compiler, module), source]
    return cached("tests.o", lambda output: command + compiler.output(output), [source])


def count_tests(tests_object: Path) -> int:
    symbols = run(["nm", "--defined-only", tests_object]).stdout
    return len(TEST_SYMBOL.findall(symbols))


def link_tests(compiler: Compiler, tests_object: Path) -> Path:
    """With a static runtime the object replaces the library's copy of the module."""
    objects = [tests_object, compiler.compile("../conformance/driver.d")]
    flags = compiler.linker("--export-dynamic", "--allow-multiple-definition")
    return Path(compiler.link("unittests", objects, *flags, static=True))


def run_tests(launch: Callable[..., Any], program: Path, module: Module, **options: Any) -> str:
    """Returns what the tests wrote to standard error."""
    # The path must be short enough for a Unix socket.
    with tempfile.TemporaryDirectory() as folder:
        options |= {"cwd": folder, "env": {"TMPDIR": folder}, "stdin": subprocess.DEVNULL}
        done = launch([program], **options)
    assert f"\ntested {module}\n" in done.stdout, f"the tests of {module} did not run"
    return str(done.stderr)


def summary_on_dgcx(program: Path, module: Module, settings: str) -> str:
    try:
        return run_tests(on_dgcx, program, module, settings=settings)
    except (AssertionError, subprocess.TimeoutExpired) as failure:
        raise AssertionError(f"on dgcx with DGCX_OPTS='{settings}': {failure}") from None


def collections_in(summary: str) -> int:
    return int(re.findall(r"collections: (\d+)", summary)[-1])


def collections_on_dgcx(program: Path, module: Module, settings: str = "") -> int:
    return collections_in(summary_on_dgcx(program, module, settings))


def gist(failure: Exception) -> str:
    """The line of a compiler's, a linker's or a test's output that says the most."""
    status, _, output = str(failure).partition("\n")
    telling = re.search(r"([Ee]rror:|undefined reference|[\w.]+@.*\(\d+\)).*", output)
    return (telling[0] if telling else status.rpartition(": ")[2])[:200]


def passing_on_stock(
    compiler: Compiler, module: Module, exceptions: list[Omission]
) -> tuple[Path, int]:
    """Returns the module's test program, and the number of tests in it."""
    omissions = listed_for(compiler, module, LEFT_OUT) + exceptions
    step = "compile"
    try:
        tests_object = compile_tests(compiler, module, omissions)
        if not (tests := count_tests(tests_object)):
            assert not exceptions, f"{module} has no tests but the listed ones"
            raise NotOnStock("has no tests for this platform")
        step = "link"
        program = link_tests(compiler, tests_object)
        step = "pass on stock"
        run_tests(run, program, module)
    except AssertionError as failure:
        if exceptions:  # The module passed once, so this may be the work of the list.
            raise
        raise NotOnStock(f"does not {step}: {gist(failure)}") from None
    return program, tests


def check_module(compiler: Compiler, module: Module, tally: Counter[str]) -> None:
    """Raises AssertionError if the module passes on stock and fails on dgcx."""
    exceptions = listed_for(compiler, module, EXCEPTIONS)
    program, tests = passing_on_stock(compiler, module, exceptions)
    tally.update({"on stock": 1, "tests": tests, "exceptions": len(exceptions)})
    unforced = collections_on_dgcx(program, module)
    tally["on dgcx"] += 1

    if unstressed := listed_for(compiler, module, UNSTRESSED):
        program, _ = passing_on_stock(compiler, module, exceptions + unstressed)
        tally["unstressed"] += len(unstressed)
    forced = collections_on_dgcx(program, module, f"stress={COUNTING_INTERVAL}") - unforced
    interval = max(1, forced * COUNTING_INTERVAL // STRESS_COLLECTIONS)
    settings = f"stress={interval},verify=1,poison=1"
    verified = collections_on_dgcx(program, module, settings)
    tally.update({"under stress": 1, "at stress=1": int(interval == 1), "collections": verified})
    for mode in MODES if can_track() else []:
        summary = summary_on_dgcx(program, module, f"{settings},mode={mode}")
        assert "tracking: refused" not in summary, summary
        tally.update({mode: 1, "collections": collections_in(summary)})
        if verified - unforced >= ENOUGH_FOR_EVERY_CYCLE:
            assert_cycles_ran(mode, summary)
            tally["with cycles"] += 1
