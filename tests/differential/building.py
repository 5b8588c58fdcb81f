"""Builds the driver with the compilers of the integration tests."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "integration"))

from harness import BUILD, COMPILERS, DGCX, DMD, IN_USE, Compiler, Skip, cached

__all__ = [
    "BUILD",
    "COMPILERS",
    "DGCX",
    "DMD",
    "IN_USE",
    "SOURCES",
    "Compiler",
    "Skip",
    "build_driver",
]

SOURCES = sorted((Path(__file__).resolve().parent / "driver").glob("*.d"))


def build_driver(compiler: Compiler) -> Path:
    flags = ["-shared-libphobos"] if compiler.is_gdc else ["-singleobj", "-link-defaultlib-shared"]
    command = [compiler.need(), *(["-O"] if compiler.is_dmd else ["-O1", *flags]), *SOURCES]
    return cached("driver", lambda output: command + compiler.output(output), SOURCES)
