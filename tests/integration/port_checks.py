"""D programs on the builds that scripts/port makes. It picks the tests by name."""

import os

import pytest
from harness import (
    BUILD,
    GDC,
    IN_USE,
    LDC,
    LIBRARY,
    Compiler,
    Skip,
    build_c,
    run,
)

PORT = os.environ["DGCX_PORT"]
STATS = {"DGCX_OPTS": "stats=1"}


def passes(program, launcher, env):
    cases = run([*launcher, program], env=env).stdout.split()
    assert cases
    for case in cases:
        done = run([*launcher, program, case], env={**STATS, **env})
        assert IN_USE in done.stderr and "stopped by: dgcx" in done.stderr, done.stderr


@pytest.mark.parametrize("way", ["preloaded", "linked"])
@pytest.mark.parametrize("source", ["contract.d", "threads.d"])
def test_cross_compiled_d_programs_pass(source, way):
    if PORT != "aarch64":
        raise Skip(f"no D programs are built for {PORT}")
    compiler = Compiler("aarch64-gdc", "aarch64-linux-gnu-gdc", 2100)
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    if way == "preloaded":
        passes(compiler.build(source), [*emulator, "-E", f"LD_PRELOAD={LIBRARY}"], {})
    else:
        flags = compiler.linker(BUILD / "parts/dgcx-waits.o", "-udgcx_anchor", BUILD / "libdgcx.a")
        passes(compiler.build(source, *flags, static=True), emulator, {})


@pytest.mark.parametrize("source", ["beyond_stock.d", "threads.d"])
@pytest.mark.parametrize("compiler", [LDC, GDC])
def test_native_d_programs_pass(compiler, source):
    passes(compiler.build(source), [], {"LD_PRELOAD": LIBRARY})


def test_native_exceptions_are_still_libgccs():
    assert "libunwind" in run(["readelf", "-d", LIBRARY]).stdout
    done = run([build_c("unwinder.c", "-ldl")], env={"LD_PRELOAD": LIBRARY})
    assert "libgcc_s" in done.stdout, done.stdout
