"""The lint of the layers can fail."""

from pathlib import Path

import pytest
from harness import SOURCE, run


def complaints(includes, text=""):
    for name, included in includes.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("".join(f'#include "{each}"\n' for each in included) + text)
    done = run([SOURCE / "scripts/layers.py", *includes], status=None)
    assert (done.returncode != 0) == bool(done.stderr)
    return done.stderr


def test_includes_may_point_down_and_through_the_front_door():
    files = {"record/a.cc": ["record/a.h", "gcx/events.h"], "gcx/cycle/a.h": ["gcx/heap/b.h"]}
    assert complaints(files) == ""


@pytest.mark.parametrize(
    ("path", "included", "objection"),
    [
        ("gcx/heap/a.h", "gcx/cycle/b.h", "not below it"),
        ("gcx/mark/a.h", "gcx/dirty/b.h", "not below it"),
        ("druntime/d/a.cc", "gcx/heap/heap.h", "behind the front door"),
        ("gcx/loose.cc", "base/math.h", "in no layer"),
    ],
)
def test_an_include_is_refused(path, included, objection):
    assert objection in complaints({path: [included]})


def test_the_parts_are_private():
    assert "names g_parts" in complaints({"record/a.cc": []}, "gcx::g_parts.heap")


def test_a_cycle_through_sources_is_found():
    files = {
        "thread/a.cc": ["thread/b.h"],
        "thread/b.h": ["thread/c.h"],
        "thread/c.cc": ["thread/a.h"],
    }
    assert "one another: thread/a, thread/b, thread/c" in complaints(files)
