"""Builds and runs D programs for the tests."""

import fcntl
import hashlib
import os
import re
import resource
import shlex
import shutil
import subprocess
import unittest
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
BUILD = Path(os.environ["DGCX_BUILD"]).resolve()
SCRATCH = Path(os.environ.get("DGCX_SCRATCH", BUILD / "tests" / "scratch")).resolve()
DGCX = BUILD / "dgcx"
LIBRARY = BUILD / ".libs" / "libdgcx.so"
TOOLCHAINS = Path(os.environ.get("DGCX_TOOLCHAINS", BUILD / "toolchains"))
IN_USE = "ran on dgcx"
TIMEOUT = int(os.environ.get("DGCX_TEST_TIMEOUT", "120"))  # Only to end a hang.


class Skip(unittest.SkipTest):
    """Something is missing. Under pytest it skips the test."""


def need(program: str) -> str:
    if not shutil.which(program):
        raise Skip(f"{program} is not installed")
    return program


def run(command, *, status=0, env=None, limits=None, timeout=TIMEOUT, **options):
    """Runs a command, and checks its exit status unless that is None."""
    command = [str(part) for part in command]

    def set_limits():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for which, value in (limits or {}).items():
            resource.setrlimit(which, (value, value))

    done = subprocess.run(
        command,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        preexec_fn=set_limits,
        check=False,
        **options,
    )
    assert status in (None, done.returncode), (
        f"{shlex.join(command)}: status {done.returncode}\n"
        f"{done.stdout[-1500:]}{done.stderr[-2500:]}"
    )
    return done


def on_dgcx(command, *, preload=True, settings="", env=None, **options):
    """Runs a D program, and checks that dgcx was its collector."""
    launcher = [DGCX, "run", "--"] if preload else []
    env = {"DGCX_OPTS": f"stats=1,{settings}", **(env or {})}
    done = run([*launcher, *command], env=env, **options)
    assert IN_USE in done.stderr, f"{command}: dgcx was not in use\n{done.stderr}"
    return done


def cached(name: str, command: Callable[[Path | str], list[Any]], inputs: Iterable[Any]) -> Path:
    """Runs command(output) unless this was built from the same inputs. Safe across processes."""
    digest = hashlib.sha1(repr(command("")).encode())
    for path in inputs:
        digest.update(f"{path}{Path(path).stat().st_mtime_ns}".encode())
    output = SCRATCH / digest.hexdigest()[:16] / name
    output.parent.mkdir(parents=True, exist_ok=True)
    with open(output.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            run(command(output), cwd=output.parent)
    return output


def files_in(flags):
    paths = (flag[flag.index("/") :] for flag in map(str, flags) if "/" in flag)
    return [path for path in paths if Path(path).is_file()]


def c_flags(*options):
    return run([DGCX, "flags", *options, "cc"]).stdout.split()


def build_c(source, *flags, compiler="cc"):
    path = HERE / "programs" / source
    return cached(
        path.stem,
        lambda output: [compiler, "-O1", f"-I{SOURCE}/include", path, *flags, "-o", output],
        [path, *files_in(flags), LIBRARY],
    )


@dataclass(frozen=True)
class Compiler:
    name: str
    path: str
    version: int  # Of its runtime.
    has_static_runtime: bool = True

    def __str__(self):
        return self.name

    @property
    def is_gdc(self):
        return "gdc" in self.name

    @property
    def is_dmd(self):
        return self.name == "dmd"

    def need(self) -> str:
        if not self.path:
            raise Skip("DMD is not set")
        return need(self.path)

    def linker(self, *flags):
        return [("-Wl," if self.is_gdc else "-L") + str(flag) for flag in flags]

    def output(self, path: Path | str) -> list[Path | str]:
        return ["-o", path] if self.is_gdc else [f"-of={path}"]

    def dgcx_flags(self, *options):
        return run([DGCX, "flags", *options, self.name]).stdout.split()

    def compile(self, source, *flags):
        self.need()
        path = HERE / (source if "/" in source else f"programs/{source}")
        pic = "-fPIC" if self.is_gdc or self.is_dmd else "-relocation-model=pic"
        level = "-O" if self.is_dmd else "-O1"
        return cached(
            f"{path.stem}.o",
            lambda out: (
                [self.path, "-c", level, pic, f"-I{HERE}/programs", path, *flags] + self.output(out)
            ),
            [path, HERE / "programs" / "support.d"],
        )

    def build(self, source, *flags, static=False, compile_flags=()):
        if static and not self.has_static_runtime:
            raise Skip(f"{self} ships no static runtime")
        objects = [self.compile(source, *compile_flags), self.compile("support.d")]
        return self.link(Path(source).stem, objects, *flags, static=static)

    def dmd_library_paths(self):
        """Its dmd.conf tells the linker where Phobos is, but not the loader."""
        settings = run([self.path, "-v", "-o-", HERE / "programs" / "support.d"]).stdout
        return [f"-L-rpath={path}" for path in re.findall(r"-L-L(\S+)", settings)]

    def link(self, name, objects, *flags, static=False):
        if self.is_gdc:
            runtime = ["-static-libphobos" if static else "-shared-libphobos"]
        elif self.is_dmd:
            runtime = [] if static else ["-defaultlib=libphobos2.so", *self.dmd_library_paths()]
        else:
            runtime = [f"-link-defaultlib-shared={str(not static).lower()}"]
            if static and self.path == "ldc2":  # Debian's Phobos uses the system's zlib.
                runtime.append("-defaultlib=phobos2-ldc,druntime-ldc,z")
        return cached(
            name,
            lambda output: [self.path, *objects, *runtime, *flags, *self.output(output)],
            [*objects, *files_in(flags), *([LIBRARY] if files_in(flags) else [])],
        )


def conda_ldc(release, version, **options):
    path = TOOLCHAINS / f"ldc-{release}" / "bin" / "ldc2"
    return Compiler(f"ldc-{release}", str(path), version, **options)


LDC = Compiler("ldc2", "ldc2", 2100)
GDC = Compiler("gdc", "gdc", 2100)
NEWEST_LDC = conda_ldc("1.42", 2112)
# No package offers it, so it is not among those that every test uses.
DMD = Compiler("dmd", os.environ.get("DMD", ""), 2113)
COMPILERS = [
    Compiler("gdc-11", "gdc-11", 2076),
    GDC,
    conda_ldc("1.28", 2098, has_static_runtime=False),
    LDC,
    conda_ldc("1.39", 2109),
    conda_ldc("1.41", 2111),
    NEWEST_LDC,
]


def cases_of(program):
    """The cases that a program built on support.d offers."""
    names = run([program]).stdout.split()
    assert names, f"{program} lists no cases"
    return names
