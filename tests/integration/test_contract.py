"""The GC interface on every runtime, in every way that dgcx gets into a program."""

import pytest
from harness import COMPILERS, cases_of, on_dgcx, run

WAYS = ["preloaded", "linked", "linked-static", "preloaded-static"]


def build(compiler, source, way):
    flags = compiler.dgcx_flags() if way.startswith("linked") else []
    if way == "preloaded-static":
        flags = compiler.linker("--export-dynamic")
    return compiler.build(source, *flags, static=way.endswith("static"))


@pytest.mark.parametrize("compiler", COMPILERS)
def test_stock_meets_the_contract(compiler):
    program = compiler.build("contract.d")
    for case in cases_of(program):
        run([program, case])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("source", ["contract.d", "beyond_stock.d"])
def test_dgcx_passes(source, compiler, way):
    program = build(compiler, source, way)
    for case in cases_of(program):
        on_dgcx([program, case], preload=way.startswith("preloaded"))


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "case", ["dtor_allocates", "eintr_wait", "fork_child_collects", "rss_after_spike"]
)
def test_reported_fault_is_gone(case, compiler):
    on_dgcx([compiler.build(f"cases/{case}.d")])


@pytest.mark.parametrize("compiler", COMPILERS)
def test_shutdown_follows_the_cleanup_option(compiler):
    program = compiler.build("scenarios.d")

    def finalized(*options):
        return on_dgcx([program, "shutdown", *options]).stdout.count("finalized")

    assert 95 <= finalized() <= 100
    if compiler.version == 2076:
        return  # It has no such option.
    assert finalized("--DRT-gcopt=cleanup:none") == 0
    assert finalized("--DRT-gcopt=cleanup:finalize") == 101


@pytest.mark.parametrize("compiler", COMPILERS)
def test_exit_without_shutdown_is_safe(compiler):
    program = compiler.build("scenarios.d")
    expected = run([program, "exitWithoutShutdown"], status=7).stdout
    assert on_dgcx([program, "exitWithoutShutdown"], status=7).stdout == expected


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_daemon_thread_may_outlive_main(compiler):
    program = build(compiler, "scenarios.d", "linked-static")
    for _ in range(10):
        on_dgcx([program, "daemonOutlivesMain"], preload=False)
