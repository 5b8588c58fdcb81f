#!/usr/bin/env python3
"""Checks that includes point only downward, and that no module is in a cycle of them.

Usage: layers.py FILE..., from the top of the checkout. A module is a header with its source.
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# From the top down. A file includes only its own entry and those of later rows.
LAYERS = [
    ["cli/"],
    ["druntime/c/", "druntime/phobos/", "druntime/tango/"],
    ["druntime/d/"],
    ["druntime/common/"],
    ["record/"],
    ["gcx/collector.", "gcx/fast_path."],
    ["gcx/process/"],
    ["gcx/alloc/"],
    ["gcx/cycle/"],
    ["gcx/check/", "gcx/footprint/"],
    ["gcx/roots/"],
    ["gcx/mutator/"],
    ["gcx/dirty/", "gcx/mark/"],
    ["gcx/heap/"],
    ["gcx/policy/"],
    ["gcx/events.", "gcx/host."],
    ["gcx/block."],
    ["thread/wrappers/"],
    ["thread/"],
    ["arch/cpu/", "arch/linux/"],
    ["base/"],
    ["include/", "config."],
]

# All that the layers above may see of gcx/. The second is a name that comes along with it.
FRONT_DOOR = [f"gcx/{name}.h" for name in ("block", "host", "events", "collector", "fast_path")]
PRIVATE_NAME = "g_parts"


def place_of(path: str) -> tuple[int, str] | None:
    places = ((row, entry) for row, entries in enumerate(LAYERS) for entry in entries)
    return next((place for place in places if path.startswith(place[1])), None)


def module_of(path: str) -> str:
    return str(Path(path).with_suffix(""))


def objection_to(path: str, included: str) -> str | None:
    own, other = place_of(path), place_of(included)
    if own is None or other is None:
        return "one of them is in no layer"
    if other != own and other[0] <= own[0]:
        return "that is not below it"
    if included.startswith("gcx/") and not path.startswith("gcx/") and included not in FRONT_DOOR:
        return "that is behind the front door"
    return None


def problems_in(paths: list[str]) -> Iterator[str]:
    uses = defaultdict(set)
    for path in paths:
        text = Path(path).read_text()
        if PRIVATE_NAME in text and not path.startswith("gcx/"):
            yield f"{path} names {PRIVATE_NAME}, but that is behind the front door"
        for included in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            if objection := objection_to(path, included):
                yield f"{path} includes {included}, but {objection}"
            if module_of(included) != module_of(path):
                uses[module_of(path)].add(module_of(included))
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield f"these include one another: {', '.join(sorted(set(error.args[1])))}"


if __name__ == "__main__":
    sys.exit("\n".join(problems_in(sys.argv[1:])) or 0)
