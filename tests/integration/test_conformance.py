"""A fast subset of `make conformance`, and proof that it can fail."""

from collections import Counter
from pathlib import Path
from unittest import mock

import checking
import pytest
from checking import RELEASES, NotOnStock, check_module, shipped_modules
from harness import GDC, LDC, SOURCE, Skip
from modes import MODES, need_tracking
from upstream import Module, Omission, read_omissions, source_without

CONFORMANCE = SOURCE / "tests" / "conformance"
FAST_SUBSET = [
    "object",
    "core.internal.array.appending",
    "core.internal.gc.bits",
    "core.lifetime",
    "core.memory",
    "core.thread.osthread",
    "std.experimental.allocator.gc_allocator",
    "std.signals",
]


def need_release(compiler):
    compiler.need()
    if not checking.is_installed(compiler):
        raise Skip(f"{RELEASES[compiler]} is not installed")


def must_conform(compiler, module):
    """As check_module, but a skip is a failure."""
    tally = Counter()
    try:
        check_module(compiler, module, tally)
    except Skip as reason:
        raise AssertionError(f"{module} {reason}") from None
    return tally


@pytest.mark.parametrize("name", FAST_SUBSET)
@pytest.mark.parametrize("compiler", RELEASES)
def test_conforms(compiler, name):
    need_release(compiler)
    must_conform(compiler, shipped_modules(compiler)[name])


def test_a_module_that_allocates_is_held_to_the_cycles_of_each_mode():
    need_release(LDC)
    need_tracking()
    assert must_conform(LDC, shipped_modules(LDC)["object"])["with cycles"] == len(MODES)


@pytest.mark.parametrize("compiler", RELEASES)
def test_the_lists_name_tests_and_assertions(compiler):
    need_release(compiler)
    modules = shipped_modules(compiler)
    for listed in checking.LEFT_OUT + checking.EXCEPTIONS + checking.UNSTRESSED:
        if listed.release == RELEASES[compiler]:
            assert listed.module in modules, listed
            source_without(modules[listed.module], [listed.line] if listed.line else [], Path())


def sample(name):
    return Module(name, CONFORMANCE / "samples" / f"{name}.d")


def raised(kind, function, *arguments):
    with pytest.raises(kind) as error:
        function(*arguments)
    return str(error.value)


def failure_of(compiler, name):
    """The message, and the tally up to the failure."""
    tally = Counter()
    try:
        return raised(AssertionError, check_module, compiler, sample(name), tally), tally
    except Skip as reason:
        raise AssertionError(f"{name} was skipped: {reason}") from None


def listing(which, compiler, name, line):
    return mock.patch.object(checking, which, [Omission(RELEASES[compiler], name, line, "planted")])


@pytest.mark.parametrize("compiler", RELEASES)
def test_a_failure_on_dgcx_is_reported(compiler):
    need_release(compiler)
    message, tally = failure_of(compiler, "stock_layout")
    assert "stock_layout.d(10)" in message, message
    assert (tally["on stock"], tally["on dgcx"]) == (1, 0), tally


@pytest.mark.parametrize("compiler", RELEASES)
def test_a_failure_under_stress_is_reported(compiler):
    need_release(compiler)
    message, tally = failure_of(compiler, "hidden_pointers")
    assert "stress=1,verify=1" in message and "hidden_pointers.d(12)" in message, message
    assert (tally["on dgcx"], tally["under stress"]) == (1, 0), tally


def test_an_exception_covers_its_line_only():
    need_release(LDC)
    with listing("EXCEPTIONS", LDC, "stock_layout", 10):
        assert must_conform(LDC, sample("stock_layout"))["under stress"] == 1
    with listing("EXCEPTIONS", LDC, "stock_layout", 9):
        assert "stock_layout.d(10)" in failure_of(LDC, "stock_layout")[0]


def test_an_unstressed_line_still_runs_plainly():
    need_release(LDC)
    with listing("UNSTRESSED", LDC, "hidden_pointers", 12):
        assert must_conform(LDC, sample("hidden_pointers"))["collections"] >= 100
    with listing("UNSTRESSED", LDC, "stock_layout", 10):
        assert "stock_layout.d(10)" in failure_of(LDC, "stock_layout")[0]


@pytest.mark.parametrize("name", ["failing", "uncompilable"])
@pytest.mark.parametrize("compiler", [LDC, GDC])
def test_a_module_that_stock_fails_is_skipped_but_not_in_the_subset(compiler, name):
    need_release(compiler)
    step = {"failing": "pass on stock", "uncompilable": "compile"}[name]
    reason = raised(NotOnStock, check_module, compiler, sample(name), Counter())
    assert reason.startswith(f"does not {step}: ") and "planted" in reason, reason
    assert reason in raised(AssertionError, must_conform, compiler, sample(name))


def test_an_exception_cannot_cause_a_skip():
    need_release(LDC)
    with listing("EXCEPTIONS", LDC, "stock_layout", 6):
        assert "has no tests" in failure_of(LDC, "stock_layout")[0]


def test_a_bad_list_is_refused():
    def refusal(text):
        Path("list.ini").write_text(f"[object: topic]\n{text}\n")
        return raised(ValueError, list, read_omissions(Path("list.ini"), ["gdc-12.2.0"]))

    assert "gives no reason" in refusal("gdc-12.2.0 = 1")
    assert "names gdc-1," in refusal("reason = Why.\ngdc-1 = 1")
    for line in (0, 8, 99):
        message = raised(ValueError, source_without, sample("stock_layout"), [line], Path())
        assert f":{line} starts neither a test nor an assertion" in message
