"""The library as a guest in other people's processes."""

import re
import resource

import pytest
from harness import BUILD, DGCX, IN_USE, LDC, LIBRARY, SOURCE, Skip, need, on_dgcx, run
from modes import need_tracking

MIB = 1 << 20
WRAPPED = """
    pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait sem_wait sem_timedwait
    sem_clockwait pthread_join pthread_timedjoin_np pthread_clockjoin_np sleep usleep nanosleep
    clock_nanosleep poll __poll_chk ppoll __ppoll_chk select pselect epoll_wait epoll_pwait
    epoll_pwait2 accept accept4 connect recv __recv_chk recvfrom __recvfrom_chk recvmsg recvmmsg
    send sendto sendmsg sendmmsg sigaction signal bsd_signal ssignal sysv_signal __sysv_signal
    sigset sigsuspend sigwait sigwaitinfo sigtimedwait signalfd sigprocmask pthread_sigmask
    pthread_cond_init pthread_cond_destroy pthread_cond_signal pthread_cond_broadcast
"""
# What the library may import besides the functions in the design page's table of foreign locks.
LOCK_FREE = """
    _Unwind_GetIP _Unwind_Resume __gcc_personality_v0 __errno_location __environ environ __progname
    program_invocation_short_name __libc_single_threaded __libc_stack_end __libc_current_sigrtmax
    __libc_current_sigrtmin __sched_cpucount __stack_chk_fail __stack_chk_guard __getauxval
    _exit abort clock_gettime explicit_bzero fchmod fcntl flock fstat fstatfs ftruncate get_nprocs
    getauxval getcwd getenv geteuid getpagesize getpid getrlimit gettid madvise mmap mprotect
    mremap munmap
    prctl readlink sched_getaffinity secure_getenv sigaddset sigaltstack sigemptyset sigfillset stat
    syscall sysinfo uname waitpid bcmp memchr memcmp memcpy memmove memset strchr strcmp strlen
    strncmp strstr strerrordesc_np snprintf vsnprintf sscanf strtof pthread_attr_getstack
    pthread_attr_init pthread_attr_setstacksize pthread_getcpuclockid pthread_key_create
    pthread_key_delete pthread_kill pthread_once pthread_self pthread_setname_np
    pthread_setaffinity_np pthread_setschedparam sched_getscheduler sched_yield
"""


def defined_symbols(*arguments):
    lines = run(["nm", "--defined-only", "--extern-only", *arguments]).stdout.splitlines()
    fields = (line.split() for line in lines)
    return {f[2].split("@")[0] for f in fields if len(f) == 3 and f[1] != "A"}


def test_the_library_needs_only_libc_and_libgcc():
    needed = re.findall(r"NEEDED.*\[(.*)\]", run(["readelf", "-d", LIBRARY]).stdout)
    assert {name for name in needed if not name.startswith("ld-")} == {"libc.so.6", "libgcc_s.so.1"}


def test_the_library_exports_no_internals():
    api = set(re.findall(r"\b(dgcx_\w+)\(.*\);", (SOURCE / "include/dgcx.h").read_text()))
    hooks = {"dgcx_anchor", "_d_dso_registry", "__gmon_start__", "__asan_default_options"}
    wrappers = defined_symbols("-D", LIBRARY) - api - hooks
    assert api | hooks <= defined_symbols("-D", LIBRARY)
    assert wrappers == set(WRAPPED.split()), wrappers ^ set(WRAPPED.split())


def test_every_foreign_lock_is_listed():
    table = (SOURCE / "docs/design.md").read_text().split("## Foreign locks")[1].split("\n## ")[0]
    known = {*re.findall(r"`(\w+)`", table), *LOCK_FREE.split()}
    aliases = {"__cxa_atexit": "atexit", "__register_atfork": "pthread_atfork"}
    imports = {
        aliases.get(name) or re.sub(r"^__(?:isoc\d+_(\w+)|(\w+)_chk)$", r"\1\2", name)
        for name in re.findall(r" U (\w+)", run(["nm", "-D", LIBRARY]).stdout)
    }
    assert "dl_iterate_phdr" in imports and imports <= known, imports - known


def test_the_archive_defines_no_runtime_names():
    names = defined_symbols(BUILD / "libdgcx.a")
    assert "dgcx_anchor" in names
    assert not [name for name in names if name.startswith(("gc_", "thread_"))]


def test_static_tls_is_small_and_nothing_has_a_static_destructor():
    segment = re.search(r"TLS(?:\s+\S+){4}\s+(\S+)", run(["readelf", "-lW", LIBRARY]).stdout)
    assert int(segment.group(1), 16) <= 64
    # Before linking, a destructor's __cxa_atexit can be told from the atexit of a profile.
    archives = [
        *BUILD.glob("libdgcx*.a"),
        *(BUILD / f".libs/lib{n}.a" for n in ("preload", "wrappers")),
    ]
    assert "__cxa_atexit" not in run(["nm", "-u", *archives]).stdout


def test_no_addresses_are_reserved():
    shown = on_dgcx([LDC.build("scenarios.d"), "showMappings"]).stdout
    mappings = re.findall(r"^([0-9a-f]+)-([0-9a-f]+) ", shown, re.MULTILINE)
    assert 0 < sum(int(end, 16) - int(start, 16) for start, end in mappings) < 100 * MIB


@pytest.mark.parametrize("case", ["addressLimit", "dataLimit", "locked"])
def test_memory_that_is_given_back_counts_against_no_limit(case):
    if "not allowed" in on_dgcx([LDC.build("guest.d"), case]).stdout:
        raise Skip("mlockall is not allowed")


def test_tracking_survives_memory_that_is_given_back_and_mapped_again():
    need_tracking()
    done = on_dgcx([LDC.build("guest.d"), "graphInAHole"], settings="mode=generational,checksum=1")
    assert "write tracking: on" in done.stderr


def test_a_range_in_a_block_that_is_gone_stays_readable():
    on_dgcx([LDC.build("guest.d"), "staleRange"])


def test_the_collectors_threads_have_room_beside_large_tls():
    program = LDC.build("guest.d", compile_flags=["-d-version=BigTls"])
    assert "threads: 1\n" not in on_dgcx([program, "graph"], settings="mode=concurrent").stdout


@pytest.mark.parametrize("mode", ["auto", "concurrent"])
def test_parallel_0_means_no_thread(mode):
    command = [LDC.build("guest.d"), "graph", "--DRT-gcopt=parallel:0"]
    assert on_dgcx(command, settings=f"mode={mode}").stdout == "threads: 1\n"


@pytest.mark.parametrize("case", ["collectionInASmallFiber", "graphInASmallFiber"])
@pytest.mark.parametrize("mode", ["auto", "concurrent"])
def test_a_collection_needs_little_stack(case, mode):
    # With AVX-512, the loader takes 2.5 KiB to bind a call, and the smaller fiber fails on stock.
    on_dgcx([LDC.build("guest.d"), case], settings=f"mode={mode}", env={"LD_BIND_NOW": "1"})


def test_the_collectors_threads_are_not_scheduled_like_the_one_that_started_them():
    need_tracking()
    done = on_dgcx([LDC.build("guest.d"), "graphInAPinnedThread"], settings="mode=generational")
    assert "ordinary threads: 1\n" not in done.stdout


@pytest.mark.parametrize("settings", ["mode=stw", "mode=concurrent", "snapshots=1"])
def test_a_process_ends_with_its_last_thread(settings):
    # A shared runtime aborts if any thread but the main one calls exit().
    program = LDC.link("last_thread", [LDC.compile("last_thread.d")], static=True)
    assert on_dgcx([program], settings=settings).stdout == "last\n"


def test_a_full_heap_throws_and_recovers():
    done = on_dgcx([LDC.build("scenarios.d"), "fillTheHeap"], settings="max_heap=64M")
    assert all(50 <= int(mebibytes) <= 64 for mebibytes in done.stdout.split())


def test_ulimit_v_leaves_room_for_both_heaps():
    program = LDC.build("scenarios.d")
    limits = {resource.RLIMIT_AS: 300 * MIB}
    on_dgcx([program, "leaveRoomForMalloc"], limits=limits)
    done = on_dgcx([program, "fillTheHeap"], limits=limits)
    assert all(int(mebibytes) > 200 for mebibytes in done.stdout.split())


def test_programs_run_under_gdb():
    command = [need("gdb"), "-batch", "-ex", "run", "--args", DGCX, "run", LDC.build("scenarios.d")]
    done = run([*command, "garbage"], env={"DGCX_OPTS": "stats=1"})
    assert "exited normally" in done.stdout and IN_USE in done.stderr


def test_programs_run_under_valgrind():
    # A conservative collector reads uninitialised stack words by design.
    valgrind = [need("valgrind"), "-q", "--error-exitcode=9", "--undef-value-errors=no"]
    done = on_dgcx([*valgrind, LDC.build("scenarios.d"), "littleGarbage"])
    assert "collections: 0" not in done.stderr


def test_the_range_filters_call_nothing():
    """A flag can stop all inlining into a vector filter, and only the speed would show it."""
    code = run(["objdump", "--disassemble", "--demangle", "--no-show-raw-insn", LIBRARY]).stdout
    filters = re.findall(r"^\w+ <dgcx::arch::filter_.*>:\n((?:.+\n)+)", code, re.MULTILINE)
    assert filters
    assert not re.findall(r"\t(?:call|bl|jal)\s.*dgcx::.*", "".join(filters))
