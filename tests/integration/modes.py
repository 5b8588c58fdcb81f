"""For tests of the modes that track writes, which not every system allows."""

import functools
import re

from harness import HERE, SOURCE, Skip, build_c, c_flags, cached, run

MODES = ["generational", "concurrent"]
NO_TRACKING = "this system cannot track writes"
NO_TWIN = "this system cannot track writes by a fork"
NO_HUGE_PAGES = "this system has no transparent huge pages"


def c_program():
    return build_c("c_modes.c", *c_flags())


@functools.cache
def lacks(*launcher):
    """What the probe, which shares no code with dgcx, finds missing."""
    folder = HERE / "probe"
    command = ["c++", "-std=c++20", f"-I{SOURCE}", folder / "main.cc", "-o"]
    probe = cached("probe", lambda output: [*command, output], sorted(folder.iterdir()))
    return run([*launcher, probe]).stdout.splitlines()


def can_track():
    return NO_TRACKING not in lacks()


def need_tracking():
    if not can_track():
        raise Skip(NO_TRACKING)


def need_twin():
    if NO_TWIN in lacks():
        raise Skip(NO_TWIN)


def cycles(done):
    return cycles_in(done.stderr)


def cycles_in(summaries):
    """The minor and concurrent cycles of each process that had any."""
    counts = re.findall(r"(\d+) minor and (\d+) concurrent", summaries)
    return [(int(minor), int(concurrent)) for minor, concurrent in counts]


def assert_twin_tracked(summaries):
    assert "tracker: fork" in summaries and "tracking: refused" not in summaries, summaries
    counts = cycles_in(summaries)
    assert counts and all(minor == 0 for minor, _ in counts), summaries
    assert any(concurrent for _, concurrent in counts), summaries


def assert_cycles_ran(mode, summaries):
    """Between them, the processes ran each kind of cycle that the mode has, and no other."""
    assert "tracking: refused" not in summaries, summaries
    ran = [any(counts[kind] for counts in cycles_in(summaries)) for kind in (0, 1)]
    assert ran == [mode in MODES, mode == "concurrent"], f"not mode {mode}:\n{summaries[-2500:]}"
