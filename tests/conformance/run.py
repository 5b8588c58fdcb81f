"""Checks every module that the compilers ship, or those whose titles contain all the arguments.

DGCX_BUILD names the build folder.
"""

from collections import Counter, defaultdict

from checking import RELEASES, check_module, is_installed, shipped_modules
from harness import Compiler, Skip, main, test
from modes import MODES
from upstream import Module

COLUMNS = [
    *("modules", "on stock", "on dgcx", "under stress", "at stress=1", *MODES, "with cycles"),
    *("tests", "exceptions", "unstressed", "collections"),
]
tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)


def conforms(compiler: Compiler, module: Module) -> None:
    tally = tallies[RELEASES[compiler]]
    tally["modules"] += 1
    check_module(compiler, module, tally)


def is_missing(compiler: Compiler) -> None:
    raise Skip(f"{RELEASES[compiler]} is not installed")


def print_tallies() -> None:
    for release, tally in tallies.items():
        print(f"# {release}:", ", ".join(f"{column} {tally[column]}" for column in COLUMNS))


for each in RELEASES:
    if is_installed(each):
        test([each], shipped_modules(each).values())(conforms)
    else:
        test([each])(is_missing)
try:
    main()
finally:
    print_tallies()
