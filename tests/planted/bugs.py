"""Bugs that `make check` must catch. Each replaces one piece of text in one source file."""

from typing import NamedTuple


class Bug(NamedTuple):
    name: str
    file: str
    right: str
    wrong: str


BUGS = [
    Bug(
        "a skipped root",
        "gcx/roots/registrations.cc",
        "root(pointer_to(entry.key));",
        "if (entry.key % 64 != 32) root(pointer_to(entry.key));",
    ),
    Bug(
        "a range that is a word short",
        "gcx/roots/registrations.cc",
        "end = entry.key + entry.value.size;",
        "end = entry.key + entry.value.size - 8;",
    ),
    Bug(
        "a wrong class boundary",
        "gcx/heap/size_class.h",
        "return classes_[divide_up(size, kGranule)];",
        "return classes_[divide_up(size == 2561 ? 2560 : size, kGranule)];",
    ),
    Bug(
        "the lost TLS of other threads",
        "thread/loaded_objects.cc",
        "if (block != 0) visit(",
        "if (block != 0 && member.handle == pthread_self()) visit(",
    ),
    Bug(
        "the lost registers of a stopped thread",
        "thread/whereabouts.cc",
        "return {top, here, top};",
        "return {top, top - arch::kRedZoneSize, top};",
    ),
    Bug(
        "the rest of a run is not kept",
        "gcx/cycle/cycle.cc",
        "  colour_reserved_blocks(target_.live);\n",
        "",
    ),
    Bug(
        "a dead object's referents are freed before its finalizer",
        "gcx/roots/finalizer_queue.cc",
        "mark_referents(first, queued, marker);",
        "mark_referents(first, queued & (queued - 1), marker);",
    ),
    Bug(
        "work that overflowed is forgotten",
        "gcx/mark/marker.cc",
        "  depth_ = kept - stack_.begin();\n  totals_.dropped_work = true;\n",
        "  depth_ = kept - stack_.begin();\n",
    ),
    Bug(
        "a freed array stays in the runtime's cache",
        "druntime/d/allocators.cc",
        "return may_be_cached ? gcx::Reuse::kAfterNextPause : gcx::Reuse::kAtOnce;",
        "return may_be_cached ? gcx::Reuse::kAtOnce : gcx::Reuse::kAtOnce;",
    ),
    Bug(
        "a block that straddles a written page is not rescanned",
        "gcx/mark/rescan.cc",
        "if (state.colour() != live_) continue;",
        "if (state.colour() != live_ || base < range.begin) continue;",
    ),
    Bug(
        "a block that stops being pointer-free is not rescanned",
        "gcx/heap/heap.cc",
        "if (reveals_pointers && (block.attrs & kNoScan) != 0)",
        "if (reveals_pointers && (block.attrs & kNoScan) == 0)",
    ),
    Bug(
        "the last pause of a concurrent mark skips the roots",
        "gcx/cycle/pauses.cc",
        "if (!mark_from_roots(pause, stack_top, kPauseBudget / 2) && g_concurrent.may_retreat())",
        "if (stack_top == 1)",
    ),
]
