"""Checks every module that the compilers ship. `make conformance` gives this file to pytest."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pytest
from checking import RELEASES, check_module, is_installed, shipped_modules
from harness import Compiler
from modes import MODES
from upstream import Module

COLUMNS = [
    *("modules", "on stock", "on dgcx", "under stress", "at stress=1", *MODES, "with cycles"),
    *("tests", "exceptions", "unstressed", "collections"),
]

Tallies = defaultdict[str, Counter[str]]


def cases() -> Iterator[tuple[Compiler, Module | None]]:
    for compiler in RELEASES:
        modules = shipped_modules(compiler).values() if is_installed(compiler) else [None]
        yield from ((compiler, module) for module in modules)


@pytest.fixture(scope="module")
def tallies() -> Iterator[Tallies]:
    counts: Tallies = defaultdict(Counter)
    yield counts
    for release, tally in counts.items():
        print(f"\n{release}:", ", ".join(f"{column} {tally[column]}" for column in COLUMNS))


@pytest.mark.parametrize(("compiler", "module"), cases())
def test_conforms(compiler: Compiler, module: Module | None, tallies: Tallies) -> None:
    if module is None:
        pytest.skip(f"{RELEASES[compiler]} is not installed")
    tallies[RELEASES[compiler]]["modules"] += 1
    check_module(compiler, module, tallies[RELEASES[compiler]])
