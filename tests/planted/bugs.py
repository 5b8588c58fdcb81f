"""Bugs that the tests must catch. Each replaces one piece of text in one source file."""

from typing import NamedTuple


class Bug(NamedTuple):
    name: str
    file: str
    right: str
    wrong: str
    # A GoogleTest program and a filter, or a pytest file and an expression for -k.
    suite: str
    test: str


BUGS = [
    Bug(
        "a skipped root",
        "gcx/roots/registrations.cc",
        "root(pointer_to(entry.key));",
        "if (entry.key % 64 != 32) root(pointer_to(entry.key));",
        "test_differential.py",
        "collectors_agree and plain",
    ),
    Bug(
        "a range that is a word short",
        "gcx/roots/registrations.cc",
        "end = entry.key + entry.value.size;",
        "end = entry.key + entry.value.size - 8;",
        "gcx_test",
        "Verifying.CopesWithMoreRootsThanItHadRoomFor",
    ),
    Bug(
        "the lost TLS of other threads",
        "thread/loaded_objects.cc",
        "if (block != 0) visit(",
        "if (block != 0 && member.handle == pthread_self()) visit(",
        "c_api_test",
        "Roots.StaticDataAndTheMainThreadsTls",
    ),
    Bug(
        "the lost registers of a stopped thread",
        "thread/whereabouts.cc",
        "return {top, here, top};",
        "return {top, top - arch::kRedZoneSize, top};",
        "c_api_test",
        "Roots.EachRegisterOfASignalledThread",
    ),
    Bug(
        "the rest of a window is not kept",
        "gcx/cycle/trace.cc",
        "  mutators_.colour_reserved(target_.live);\n",
        "",
        "gcx_test",
        "Checking.PoisonsWhatIsReclaimedAndNothingElse",
    ),
    Bug(
        "a dead object's referents are freed before its finalizer",
        "gcx/cycle/trace.cc",
        "{ rescan.add_block(block); }",
        "{ if (address_of(block.base) % 64 != 0) rescan.add_block(block); }",
        "gcx_test",
        "Finalization.EveryDeadBlockAmongLiveOnesKeepsItsOwnReferent",
    ),
    Bug(
        "work that overflowed is forgotten",
        "gcx/mark/marker.cc",
        "  depth_ = kept - stack_.begin();\n  totals_.dropped_work = true;\n",
        "  depth_ = kept - stack_.begin();\n",
        "gcx_test",
        "Marking.ADeepMarkNeedsAtMostASixteenthOfTheHeap",
    ),
    Bug(
        "a freed array stays in the runtime's cache",
        "druntime/d/array_cache.cc",
        "may_be_cached ? gcx::Reuse::kAfterNextPause",
        "may_be_cached ? gcx::Reuse::kAtOnce",
        "test_contract.py",
        "dgcx_passes and beyond_stock and gdc and preloaded",
    ),
    Bug(
        "a block that straddles a written page is not rescanned",
        "gcx/mark/rescan.cc",
        "if (state.colour() != live_) continue;",
        "if (state.colour() != live_ || base < range.begin) continue;",
        "gcx_test",
        "Minor.FindsAPointerInEveryPartOfAnOldBlock",
    ),
    Bug(
        "a block that stops being pointer-free is not rescanned",
        "gcx/heap/heap.cc",
        "if (before != Scan::kEveryWord && after",
        "if (before == Scan::kEveryWord && after",
        "gcx_test",
        "Minor.ABlockThatStopsBeingPointerFreeIsScannedFromThenOn",
    ),
    Bug(
        "the last pause of a concurrent mark skips the roots",
        "gcx/cycle/cycle.cc",
        "  trace_.add_roots(pause);\n  if (!trace_.mark(pause, kPauseBudget / 2)",
        "  if (!trace_.mark(pause, kPauseBudget / 2)",
        "gcx_test",
        "Concurrent.KeepsAPointerThatMovesToAStack",
    ),
    Bug(
        "a query finds a dead block that is not swept yet",
        "gcx/heap/span_supply.cc",
        "sweeps_ == sweep) return true;",
        "sweeps_ == sweep) return false;",
        "gcx_test",
        "Answers.ADeadBlockIsGoneBeforeItIsSwept",
    ),
    Bug(
        "a query finds a slot that is only reserved",
        "gcx/heap/thread_cache.cc",
        "  spans[span].reservation.begin(first, window.reserved);\n",
        "",
        "gcx_test",
        "Answers.ASlotIsNoBlockUntilItIsHandedOut",
    ),
    Bug(
        "a block that shrinks keeps what was past its end",
        "gcx/alloc/blocks.cc",
        "      std::memset(stretch, 0, bytes);\n",
        "",
        "gcx_test",
        "Answers.NothingIsLeftPastABlocksNewEnd",
    ),
    Bug(
        "a query does not wait for destructors",
        "gcx/mutator/turns.cc",
        "if (seen % 2 == 0 || t_has_turn) return true;",
        "if (seen % 2 == 0 || t_has_turn || !may_be_lost_) return true;",
        "gcx_test",
        "SlowFinalization.QueriesWait",
    ),
    Bug(
        "destructors run on after collections are disabled",
        "gcx/cycle/collections.cc",
        "  pacer_.disable();\n  turns_.wait();\n",
        "  pacer_.disable();\n",
        "gcx_test",
        "SlowFinalization.DisablingWaits",
    ),
    Bug(
        "the child of a fork destroys what other threads were using",
        "gcx/process/fork.cc",
        "|| parts.mutators.have_others_allocated())",
        "&& parts.mutators.have_others_allocated())",
        "gcx_test",
        "Forking.TheChildOfSeveralFinalizesOnlyItsOwn",
    ),
    Bug(
        "an unaligned range is read only at aligned words",
        "gcx/roots/registrations.cc",
        "if (!is_aligned) visit_unaligned_words(entry.key, end, root);",
        "if (!is_aligned) visit_unaligned_words(end, end, root);",
        "gcx_test",
        "Collection.ARangeIsReadFromItsOwnStart",
    ),
    Bug(
        "a thread that has left its wait is taken on trust",
        "thread/alibi.cc",
        "return is_asleep_in_its_wait(thread);",
        "return is_asleep_in_its_wait(thread) || true;",
        "c_api_test",
        "Waits.AThreadThatJumpedOutUnseenIsStoppedAtAnyDepth",
    ),
    Bug(
        "a mask reads back without the signal that dgcx withheld",
        "thread/wrappers/masks.cc",
        "arch::assign(*previous, intended);",
        "arch::assign(*previous, arch::mask_of(before));",
        "c_api_test",
        "Masks.ReadBackAsTheyWereSet",
    ),
    Bug(
        "a device's writes go unseen",
        "arch/linux/unseen_writers.cc",
        "(flags & O_ACCMODE) != O_WRONLY",
        "(flags & O_ACCMODE) == O_WRONLY",
        "test_hazards.py",
        "a_device_may_write_pointers and O_DIRECT",
    ),
    Bug(
        "a signal puts a lock's timeout off",
        "base/futex.cc",
        "} while (result != 0 && errno == EINTR);",
        "if (result != 0 && errno == EINTR) return futex_wait_for(word, expected, timeout);"
        "} while (false);",
        "base_test",
        "Lock.SignalsDoNotPutTheTimeoutOff",
    ),
    Bug(
        "output that fails raises a signal",
        "base/output.cc",
        "if (suspects != 0) discard(",
        "if (suspects == 0) discard(",
        "base_test",
        "Output.RaisesNoSignalAndLeavesTheProgramsOwnToIt",
    ),
    Bug(
        "the limit of an unseen control group is missed",
        "arch/linux/cgroup.cc",
        '"hierarchical_memory_limit"',
        '"hierarchical_memsw_limit"',
        "arch_test",
        "Cgroup.Version1KnowsWhichAncestorsCount",
    ),
    Bug(
        "another program's debug file is believed",
        "base/elf_file.cc",
        "return image->build_id() == id;",
        "return true;",
        "test_static.py",
        "a_debug_link_serves",
    ),
    # Last, since everything is compiled again.
    Bug(
        "a wrong class boundary",
        "gcx/heap/size_class.h",
        "return classes_[divide_up(size, kGranule)];",
        "return classes_[divide_up(size == 2561 ? 2560 : size, kGranule)];",
        "gcx_test",
        "SizeClass.EveryRequestFitsAndKeepsItsAlignment",
    ),
]
