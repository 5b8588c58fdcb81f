"""For tests of the modes that track writes, which not every system allows."""

import functools
import re

from harness import Skip, build_c, c_flags, on_dgcx

MODES = ["generational", "concurrent"]


def c_program():
    return build_c("c_modes.c", *c_flags())


@functools.cache
def refusal():
    summary = on_dgcx([c_program()], preload=False, settings="mode=concurrent").stderr
    return re.search(r"refused, since (.*)", summary)


def need_tracking():
    if refusal():
        raise Skip(f"writes cannot be tracked here, since {refusal()[1]}")


def cycles(done):
    """The minor and concurrent cycles of each process."""
    counts = re.findall(r"(\d+) minor and (\d+) concurrent", done.stderr)
    return [(int(minor), int(concurrent)) for minor, concurrent in counts]
