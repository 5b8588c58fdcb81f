"""A program that is right on stock is right on dgcx, however it leans on the collector."""

import pytest
from harness import (
    COMPILERS,
    DGCX,
    GDC,
    LDC,
    NEWEST_LDC,
    Skip,
    build_c,
    c_flags,
    cases_of,
    on_dgcx,
    run,
)
from modes import MODES, cycles, need_tracking

NOT_OFFERED = 77


def version(compiler, name):
    return [("-fversion=" if compiler.is_gdc else "-d-version=") + name]


def build_ring():
    return build_c("ring.c", "-shared", "-fPIC")


def library_of(compiler, source):
    objects = [compiler.compile(source, *version(compiler, "Library"))]
    return compiler.link("library.so", objects, "-shared")


@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
def test_the_programs_are_right_on_stock(compiler):
    program = compiler.build("like_stock.d")
    for case in cases_of(program):
        run([program, case])


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("source", ["like_stock.d", "hazards.d"])
def test_the_default_settings_serve(source, compiler):
    program = compiler.build(source)
    for case in cases_of(program):
        on_dgcx([program, case])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("compiler", [LDC, NEWEST_LDC])
@pytest.mark.parametrize("source", ["like_stock.d", "hazards.d"])
def test_so_do_the_modes(source, compiler, mode):
    need_tracking()
    program = compiler.build(source, *compiler.dgcx_flags(), static=compiler is NEWEST_LDC)
    counts = []
    for case in cases_of(program):
        settings = f"mode={mode},poison=1,min_growth=256K"
        counts += cycles(on_dgcx([program, case], preload=False, settings=settings))
    assert any(minor for minor, _ in counts)


@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_exit_may_come_while_threads_allocate(compiler):
    program = compiler.build("exiting.d")
    for _ in range(20):
        on_dgcx([program], settings="poison=1,min_growth=16K")


def test_memory_that_awaits_a_destructor_fails_no_allocation():
    on_dgcx([LDC.build("awaiting.d")], settings="max_heap=64M")


@pytest.mark.parametrize("where", ["program", "library"])
@pytest.mark.parametrize("way", ["preloaded", "linked"])
@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_a_wait_may_be_defined_anew(compiler, way, where):
    flags = compiler.dgcx_flags() if way == "linked" else []
    if where == "program":
        program = compiler.build("own_waits.d", *flags)
    else:
        flags += compiler.linker("--no-as-needed", library_of(compiler, "own_waits.d"))
        uses = version(compiler, "UsesLibrary")
        program = compiler.build("own_waits.d", *flags, compile_flags=uses)
    on_dgcx([program], preload=way == "preloaded", settings="poison=1")


def test_a_linked_program_keeps_its_regions_when_dgcx_is_preloaded_too():
    on_dgcx([LDC.build("cases/eintr_wait.d", *LDC.dgcx_flags())])


@pytest.mark.parametrize("compiler", [LDC, GDC, NEWEST_LDC])
def test_a_plugins_thread_local_data_is_a_root_in_every_thread(compiler):
    on_dgcx([compiler.build("plugin_tls.d"), library_of(compiler, "plugin_tls.d")])


def test_c_programs_neither_hang_nor_lose_data():
    program = build_c("c_hazards.c", *c_flags())
    for case in cases_of(program):
        on_dgcx([program, case], preload=False, settings="limit=120M")


@pytest.mark.parametrize("way", ["preloaded", "linked"])
def test_a_library_without_symbol_versions_gets_one_kind_of_condition(way):
    library = build_c("unversioned.c", "-DLIBRARY", "-shared", "-fPIC", "-nostdlib")
    if way == "linked":
        run([build_c("unversioned.c", library, *c_flags())])
    else:
        run([DGCX, "run", build_c("unversioned.c", library)])


@pytest.mark.parametrize("how", ["io_uring", "closed io_uring", "unmapped io_uring", "O_DIRECT"])
def test_a_device_may_write_pointers(how):
    need_tracking()
    command = [build_c("device_writes.c", build_ring(), *c_flags()), how]
    done = run(command, env={"DGCX_OPTS": "mode=generational"}, status=None)
    if done.returncode == NOT_OFFERED:
        raise Skip(f"this system does not offer {how}")
    assert done.returncode == 0 and done.stderr.count("not generational") == 1, done
    assert done.stdout.split() == ([] if "io_uring" in how else ["minor", "full", "full", "minor"])


@pytest.mark.parametrize("static", [False, True])
def test_so_may_a_hidden_ring_of_a_thread_that_never_collects(static):
    need_tracking()
    program = NEWEST_LDC.build("hidden_ring.d", f"-L{build_ring()}", static=static)
    if run([program], status=None).returncode == NOT_OFFERED:
        raise Skip("this system does not offer unmapped io_uring")
    assert "has an io_uring" in on_dgcx([program], settings="mode=generational,poison=1").stderr
