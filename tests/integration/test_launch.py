"""`dgcx run`, `dgcx flags`, child processes and plugins."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from harness import BUILD, COMPILERS, DGCX, GDC, IN_USE, LDC, LIBRARY, Skip, build_c, on_dgcx, run

STATS = {"DGCX_OPTS": "stats=1"}


def refusal(*command, status=126):
    return run([DGCX, "run", "--", *command], status=status).stderr


def test_arguments_status_and_signals_pass_through():
    awkward = ["", "a b", "--help", "--", "-x", "[1,2]", "++", "$HOME", "run", "é\n"]
    for launcher in ([DGCX, "run", "--"], [DGCX, "run"]):
        done = run([*launcher, "printf", "<%s>", *awkward])
        assert done.stdout == "".join(f"<{argument}>" for argument in awkward), done.stdout
    run([DGCX, "run", "--", "sh", "-c", "exit 42"], status=42)
    run([DGCX, "run", "--", "sh", "-c", "kill -TERM $$"], status=-signal.SIGTERM)


def test_mistakes_are_named():
    assert "No such file" in refusal("no-such-program", status=127)
    assert "Permission denied" in refusal("/")
    assert "program to run is required" in refusal(status=125)
    assert "give ldc2, gdc, dmd or cc" in run([DGCX, "flags", "rustc"], status=125).stderr


def test_setuid_is_refused():
    if os.getuid() != 0:
        raise Skip("only root can make a program setuid to another user")
    shutil.copy(LDC.build("scenarios.d"), "program")
    os.chown("program", 12345, -1)
    os.chmod("program", 0o4755)
    assert "setuid" in refusal("./program")


def test_another_cpu_is_refused():
    image = bytearray(LDC.build("scenarios.d").read_bytes())
    image[18:20] = (22).to_bytes(2, "little")
    Path("program").write_bytes(image)
    os.chmod("program", 0o755)
    assert "another CPU" in refusal("./program")


def test_an_unknown_runtime_is_refused_but_runs_as_a_child():
    runtime = build_c("unknown_runtime.c", "-DRUNTIME", "-shared", "-fPIC")
    program = build_c("unknown_runtime.c", runtime)
    assert "not one that dgcx knows" in refusal(program)
    child = run([DGCX, "run", "--", "sh", "-c", program])
    assert child.stdout == "ran\n"
    assert "keeps its own collector" in child.stderr and child.stderr.count("\n") == 1


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_linked_program_also_runs_under_dgcx_run(compiler):
    for static in {False, compiler.has_static_runtime}:
        flags = compiler.dgcx_flags() + compiler.linker("--gc-sections", "--as-needed", "-s")
        done = on_dgcx([compiler.build("scenarios.d", *flags, static=static), "garbage"])
        assert done.stderr.count(IN_USE) == 1


def test_children_inherit_unless_told_not_to():
    script = ["--", "bash", "-c", f'{LDC.build("scenarios.d")} hello; echo "[$LD_PRELOAD]"']
    assert IN_USE in run([DGCX, "run", *script], env=STATS).stderr
    alone = run([DGCX, "run", "--no-children", *script], env={**STATS, "LD_PRELOAD": "libm.so.6"})
    assert alone.stderr == "" and "[libm.so.6]" in alone.stdout
    named = run([DGCX, "run", "--no-children", LDC.build("scenarios.d"), "hello"], env=STATS)
    assert IN_USE in named.stderr


def test_a_child_that_is_not_d_is_unaffected():
    for program in (build_c("plain.c"), build_c("plain.c", "-fsanitize=address")):
        done = run([DGCX, "run", "--", "sh", "-c", f"ASAN_OPTIONS= {program}"], env=STATS)
        assert (done.stdout, done.stderr) == ("plain\n", "")


def plugin(compiler, *flags):
    return compiler.build("plugin.d", "-shared", *flags)


@pytest.mark.parametrize("scope", ["local", "global"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_plugin_gets_dgcx_each_time_it_is_loaded(compiler, scope):
    env = {"PLUGINS_GLOBAL": 1} if scope == "global" else {}
    host = build_c("plugin_host.c", "-ldl")
    assert on_dgcx([host, plugin(compiler)], env=env).stdout == "111"


def test_a_second_runtime_keeps_its_collector_and_says_so():
    done = on_dgcx([build_c("plugin_host.c", "-ldl"), plugin(LDC), plugin(GDC)])
    assert done.stdout == "121212"
    assert "second D runtime" in done.stderr


@pytest.mark.parametrize("compiler", [LDC, GDC])
def test_a_plugin_can_bring_dgcx_with_it(compiler):
    command = [build_c("plugin_host.c", "-ldl"), plugin(compiler, *compiler.dgcx_flags())]
    assert on_dgcx(command, preload=False).stdout == "111"


def test_python_can_host_a_plugin():
    code = "import ctypes, sys; p = ctypes.CDLL(sys.argv[1]); p.plugin_start(); "
    code += "print(p.plugin_work()); p.plugin_stop()"
    assert on_dgcx([sys.executable, "-c", code, plugin(LDC)]).stdout == "1\n"


def test_an_installation_can_be_moved_but_not_to_an_impossible_path():
    run(["make", "-C", BUILD, "install", f"DESTDIR={Path.cwd()}/stage"], env={"MAKEFLAGS": ""})
    program = next(Path("stage").rglob("bin/dgcx")).relative_to("stage")
    os.rename("stage", "moved")
    command = ["run", LDC.build("scenarios.d"), "hello"]
    assert IN_USE in run(["moved" / program, *command], env=STATS).stderr
    assert str(LIBRARY) not in run(["moved" / program, "run", "env"]).stdout

    folder = next(Path("moved").rglob("dgcx.pc")).parent.resolve()
    libraries = run(
        ["pkg-config", "--libs", f"--define-variable=libdir={folder.parent}", folder / "dgcx.pc"]
    ).stdout.split()
    linked = GDC.build("scenarios.d", *libraries, f"-Wl,-rpath,{folder.parent}", static=True)
    on_dgcx([linked, "hello"], preload=False)

    for name in ("with space", "with:colon"):
        os.rename("moved", name)
        assert "Move dgcx" in run([name / program, *command], status=125).stderr
        os.rename(name, "moved")
