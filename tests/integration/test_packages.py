"""The dub package, the release tarball, the Debian package, the man page and completion.

Compiling dgcx takes longer than all the rest, so it happens once: dub builds the library from
nothing, into a cache that its tests share. The builds of the tarball and of dub's command
get this build's objects.
"""

import atexit
import concurrent.futures
import functools
import json
import os
import platform
import re
import shutil
import signal
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

import pytest
from harness import (
    BUILD,
    COMPILERS,
    DGCX,
    GDC,
    HERE,
    IN_USE,
    LDC,
    NEWEST_LDC,
    SOURCE,
    TIMEOUT,
    TOOLCHAINS,
    Compiler,
    Skip,
    need,
    on_dgcx,
    run,
)

BUILD_TIMEOUT = 10 * TIMEOUT
BUILDING = "building the collector,"
AUTOTOOLS = ("aclocal", "autoconf", "autoheader", "autom4te", "automake", "autoreconf", "libtool")
DUBS = {"dub": "dub", "dub-1.40": str(TOOLCHAINS / "dub-1.40" / "bin" / "dub")}
MODULE_PROGRAM = HERE / "programs" / "d_module.d"
HELLO = "void main() { import std.stdio; writeln(new int[3]); }\n"
# Uses every name in the module, and nothing that only some systems have.
PORTABLE = """
import core.memory : GC;
import core.stdc.errno : ESRCH;
import std.exception : collectException, ErrnoException;
import std.stdio : writeln;
import dgcx;

void main()
{
    assert(!isActive && stats == Stats.init);
    auto reference = weak(new int(7));
    Subscription subscription = onCollection(delegate(Event event) { assert(0); });
    GC.collect();
    safepoint();
    subscription.cancel();
    assert(*reference.get == 7 && blocking(() => 3) == 3);
    assert(collectException!ErrnoException(snapshot("app.heap")).errno == ESRCH);
    writeln("without dgcx");
}
"""
IS_X86_64 = platform.machine() == "x86_64"
COMPLETION = SOURCE / "packaging" / "completion"

# Outside the checkout, so that nothing can lean on it.
OUTSIDE = Path(tempfile.mkdtemp(prefix="dgcx-packages-"))
atexit.register(shutil.rmtree, OUTSIDE)


@functools.cache
def release() -> str:
    return run([DGCX, "--version"]).stdout.strip().replace(" ", "-")


@functools.cache
def tarball() -> Path:
    run(["make", "-C", BUILD, "dist"])
    return BUILD / f"{release()}.tar.gz"


def unpack(folder: Path) -> Path:
    folder.mkdir()
    run(["tar", "-xf", tarball(), "--no-same-owner", "--strip-components=1", "-C", folder])
    return folder.resolve()


def path_without(*prefixes: str) -> Path:
    """A folder of the programs on the PATH, but for those whose names start so."""
    folder = Path(tempfile.mkdtemp(dir=OUTSIDE))
    for source in map(Path, os.get_exec_path()):
        if source.name == "ccache":
            continue  # Its links need the real compilers further along the PATH.
        for program in source.iterdir() if source.is_dir() else ():
            link = folder / program.name
            if not program.name.startswith(prefixes) and not link.is_symlink():
                link.symlink_to(program)
    return folder


def check_module(program):
    for case in ("statistics", "weak", "blocking", "callbacks", "snapshots"):
        done = on_dgcx([program, case], preload=False, settings="snapshots=1")
        assert done.stdout == f"{case} passed\n"
    assert re.search(r"\b1,?000\b.*d_module\.Node", run([DGCX, "heap", "module.heap"]).stdout)
    assert run([program, "stock"], env={"DGCX_OPTS": "gc=stock"}).stdout == "stock passed\n"


@pytest.mark.parametrize("compiler", [COMPILERS[0]])
def test_the_module_works_with_the_oldest_compiler(compiler):
    sources = [MODULE_PROGRAM, SOURCE / "include" / "dgcx.d"]
    run([need(compiler.path), *sources, *compiler.dgcx_flags(), *compiler.output("app")])
    check_module("./app")


# dub


@functools.cache
def repository() -> dict[str, str]:
    """A dependency on a git repository of the sources. .gitignore keeps configure out of it."""
    folder = unpack(OUTSIDE / "repository")
    git = [need("git"), "-C", folder, "-c", "user.name=test", "-c", "user.email=test@dgcx.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Sources"]):
        run([*git, *arguments])
    assert "configure" not in run([*git, "ls-files"]).stdout.split()
    commit = run([*git, "rev-parse", "HEAD"]).stdout.strip()
    return {"repository": f"git+file://{folder}", "version": commit}


def dub_environment(home="home"):
    home = Path(home).resolve()
    home.mkdir(exist_ok=True)
    return {"HOME": home, "DUB_HOME": home / ".dub", "DGCX_CACHE": OUTSIDE / "the cache"}


def write_project(dependency, source, **settings):
    Path("source").mkdir()
    Path("source", "d_module.d").write_text(source)
    recipe = {"name": "app", "targetType": "executable", "dependencies": {"dgcx": dependency}}
    Path("dub.json").write_text(json.dumps(recipe | settings))


def dub_build(dub, compiler, *options, env=None):
    command = [need(DUBS[dub]), "build", "--skip-registry=all", f"--compiler={need(compiler.path)}"]
    done = run([*command, *options], env=dub_environment() | (env or {}), timeout=BUILD_TIMEOUT)
    return done.stdout + done.stderr


def test_the_build_for_dub_survives_being_killed_and_run_twice_at_once():
    run([need("git"), "clone", repository()["repository"].removeprefix("git+"), "a package"])
    script = Path("a package/packaging/dub-build").resolve()
    work = Path(tempfile.mkdtemp(dir=OUTSIDE))
    # As dub exports it. And pkg-config finds none of what the program and the tests need.
    env = dub_environment() | {"LIBS": "ssl crypto", "PKG_CONFIG_LIBDIR": work, "TMPDIR": work}

    first = subprocess.Popen(
        [script], env=os.environ | env, stderr=subprocess.DEVNULL, start_new_session=True
    )
    while first.poll() is None and not any(work.glob("*/configure.ac")):
        time.sleep(0.05)
    os.killpg(first.pid, signal.SIGKILL)
    assert first.wait() == -signal.SIGKILL
    left_behind = list(work.iterdir())

    with concurrent.futures.ThreadPoolExecutor() as pool:
        runs = [pool.submit(run, [script], env=env, timeout=BUILD_TIMEOUT) for _ in range(2)]
    assert sorted(BUILDING in done.result().stderr for done in runs) == [False, True]
    assert list(work.iterdir()) == left_behind
    assert run(["git", "-C", "a package", "status", "--porcelain"]).stdout == ""
    arguments = Path("a package/.dub/link-arguments").resolve()
    on_dgcx([GDC.build("scenarios.d", f"@{arguments}"), "hello"], preload=False)


@pytest.mark.parametrize(
    ("dub", "compiler"), [("dub", LDC), ("dub", GDC), ("dub-1.40", NEWEST_LDC), ("dub-1.40", GDC)]
)
def test_dub_links_dgcx_and_its_module(dub, compiler):
    # A program's `libs` is what dub puts in LIBS.
    write_project(repository(), MODULE_PROGRAM.read_text(), libs=["m"])
    dub_build(dub, compiler)
    check_module("./app")


@pytest.mark.parametrize("dub", DUBS)
def test_dub_links_dgcx_with_dmd(dub):
    if not os.environ.get("DMD"):
        raise Skip("DMD is not set")
    write_project(repository(), MODULE_PROGRAM.read_text())
    dub_build(dub, Compiler("dmd", os.environ["DMD"], 0))
    check_module("./app")


def calls_the_library(binary) -> bool:
    """Searches the names of the symbols, in any format of object that has no debug information."""
    return bool(re.search(rb"\0_?dgcx_(init|weak_get|snapshot)\0", Path(binary).read_bytes()))


@pytest.mark.parametrize("dub", DUBS)
def test_dub_leaves_dgcx_out_of_targets_that_it_does_not_serve(dub):
    package = unpack(Path("a package"))
    write_project({"path": str(package)}, PORTABLE, targetType="staticLibrary", targetPath="out")

    def uses_dgcx(*options, **env):
        shutil.rmtree("out", ignore_errors=True)
        dub_build(dub, LDC, "--combined", "--build=plain", *options, env=env)
        (library,) = Path("out").iterdir()
        describe = [DUBS[dub], "describe", "--compiler=ldc2", "--data=lflags", "--data-list"]
        flags = run([*describe, *options], env=dub_environment() | env).stdout.splitlines()
        arguments = [Path(flag[1:]).read_text() if flag[:1] == "@" else flag for flag in flags]
        is_passed = bool(re.search(r"libdgcx|-ldgcx|-udgcx", " ".join(arguments)))
        assert calls_the_library(library) == is_passed, f"{options}: {arguments}"
        return is_passed

    no_bash = path_without("bash")
    for triple in ("x86_64-windows-msvc", "arm64-apple-macos"):
        assert not uses_dgcx(f"--arch={triple}", PATH=no_bash)
    assert not uses_dgcx("--arch=x86")
    assert not uses_dgcx(f"--arch={'aarch64' if IS_X86_64 else 'x86_64'}-linux-gnu")
    assert not uses_dgcx("-a", f"{platform.machine()}-alpine-linux-musl")
    assert uses_dgcx(f"--arch={platform.machine()}-linux-gnu")


def check_without_dgcx(*emulator):
    assert run([*emulator, "./app"], env={"DGCX_OPTS": "stats=1"}).stdout == "without dgcx\n"
    assert not re.search(r" dgcx_", run(["nm", "app"]).stdout)
    assert not Path("app.heap").exists()


@pytest.mark.parametrize("dub", DUBS)
def test_the_module_works_in_dubs_configuration_off(dub):
    write_project(repository(), PORTABLE)
    dub_build(dub, LDC, "--override-config=dgcx/off", env={"PATH": path_without("bash")})
    check_without_dgcx()


@pytest.mark.heavy
@pytest.mark.parametrize("compiler", [Compiler("gdc", "aarch64-linux-gnu-gdc", 2100)])
def test_a_cross_build_with_dub_runs_without_dgcx(compiler):
    if not IS_X86_64:
        raise Skip("the cross compiler needs x86-64")
    write_project(repository(), PORTABLE)
    assert "this is a cross build for aarch64" in dub_build("dub", compiler)
    check_without_dgcx(need("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu")


@functools.cache
def compiler_with_this_builds_objects() -> str:
    """Copies each object that this build has, but for those that depend on the installation."""
    if '#define DGCX_LINK_ARGUMENTS ""' not in (BUILD / "config.h").read_text():
        return "c++"
    script = OUTSIDE / "reusing-c++"
    script.write_text(f"""#!/bin/sh
        for word; do
          case $previous:$word in
            -o:*installation.o) ;;
            -o:*.o) cp "{BUILD}/$word" "$word" 2>/dev/null && exit ;;
          esac
          previous=$word
        done
        exec c++ "$@"
    """)
    script.chmod(0o755)
    return str(script)


@pytest.mark.parametrize("dub", DUBS)
def test_dub_runs_the_command(dub):
    write_project({"path": str(unpack(Path("package")))}, HELLO)
    env = dub_environment() | {
        "CXX": compiler_with_this_builds_objects(),
        "DGCX_CACHE": OUTSIDE / "command",
        "DGCX_OPTS": "stats=1",
    }
    run([need(DUBS[dub]), "add-local", "package", "0.1.0"], env=env)

    def dgcx(*arguments, status=0):
        command = [DUBS[dub], "run", "-q", "--skip-registry=all", "--compiler=ldc2", "dgcx:cli"]
        return run([*command, "--", *arguments], env=env, status=status, timeout=BUILD_TIMEOUT)

    flags = dgcx("flags", "ldc2").stdout.split()
    run([LDC.path, "source/d_module.d", *flags, "-of=linked"])
    on_dgcx(["./linked"], preload=False)
    run([LDC.path, "source/d_module.d", "-of=plain"])
    done = dgcx("run", "./plain")
    assert done.stdout == "[0, 0, 0]\n" and IN_USE in done.stderr and "building" not in done.stderr
    assert dgcx("run", "echo", "--DRT-gcopt=help").stdout == "--DRT-gcopt=help\n"


@pytest.mark.parametrize("dub", DUBS)
def test_the_dependency_alone_is_enough_also_under_a_path_with_a_space(dub):
    package = unpack(Path("a package"))
    write_project({"path": str(package)}, HELLO)
    # Without this file dub links every time.
    Path("dub.selections.json").write_text('{"fileVersion": 1, "versions": {}}')
    dub_build(dub, LDC, "--build=release")
    assert on_dgcx(["./app"], preload=False).stdout == "[0, 0, 0]\n"
    assert re.search(r" W nanosleep$", run(["nm", "app"]).stdout, re.M), "no libc wrappers"

    # Nothing is done again, until the archives are others.
    assert "Linking" not in dub_build(dub, LDC, "--build=release")
    shutil.copytree(dub_environment()["DGCX_CACHE"], "other")
    other = {"DGCX_CACHE": Path("other").resolve()}
    output = dub_build(dub, LDC, "--build=release", env=other)
    assert "Linking" in output and BUILDING not in output, output


def test_the_build_for_dub_says_what_is_wrong():
    package = unpack(Path("package"))

    def complaint(*arguments, **env):
        command = [package / "packaging/dub-build", *arguments]
        return run(command, env={"DGCX_CACHE": ""} | env, status=1).stderr

    # A release gets as far as its own configure without Autotools.
    bare = path_without(*AUTOTOOLS)
    assert "unknown mode 'x'" in complaint(PATH=bare, DGCX_CONFIGURE="--with-default-mode=x")
    (package / "configure").unlink()
    assert "apt-get install autoconf automake libtool\n" in complaint(PATH=bare)
    assert "needs no-such-c++." in complaint(CXX="no-such-c++ -m64")
    assert "absolute path" in complaint(DGCX_CACHE="relative")
    assert (
        "apt-get install libcli11-dev nlohmann-json3-dev libdw-dev zlib1g-dev libiberty-dev\n"
        in (complaint("command", PKG_CONFIG_LIBDIR=package, CPPFLAGS="-nostdinc"))
    )


# pkg-config


@functools.cache
def private_prefix() -> dict[str, str]:
    """Installs dgcx where no tool looks, and returns the variables that lead to it."""
    stage = OUTSIDE / "private"
    run(["make", "-C", BUILD, "install", f"DESTDIR={stage}"])
    (file,) = stage.rglob("dgcx.pc")
    file.write_text(re.sub(r"^(\w+)=/", rf"\1={stage}/", file.read_text(), flags=re.M))
    (command,) = stage.rglob("bin/dgcx")
    return {"PKG_CONFIG_PATH": str(file.parent), "PATH": f"{command.parent}:{os.environ['PATH']}"}


@pytest.mark.parametrize("linker", ["bfd", "gold"] if IS_X86_64 else ["bfd"])
def test_cmakes_imported_target_puts_a_program_on_dgcx(linker):
    page = (SOURCE / "docs/deploying.md").read_text()
    (shown,) = re.findall(r"```cmake\n([^`]*PkgConfig::DGCX[^`]*)```", page)
    Path("app.d").write_text(HELLO)
    run([need("gdc"), "-c", "app.d"])
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(app C)
        add_executable(app app.o)
        set_target_properties(app PROPERTIES LINKER_LANGUAGE C)
        {shown}
        target_link_libraries(app PRIVATE gphobos)
    """)
    env = private_prefix() | {"LDFLAGS": f"-fuse-ld={linker} -Wl,--as-needed"}
    run([need("cmake"), "-B", "out"], env=env)
    run(["cmake", "--build", "out"], env=env)
    assert on_dgcx(["out/app"], preload=False).stdout == "[0, 0, 0]\n"


def test_the_pkg_config_lines_of_the_manual_work_as_shown():
    shown = [
        line
        for page in (*SOURCE.glob("docs/*.md"), SOURCE / "examples/list.c")
        for line in re.findall(r"^(?: \* )?    (\w.*\$\(pkg-config .*)", page.read_text(), re.M)
    ]
    assert {line.split()[0] for line in shown} == {"cc", "gdc", "ldc2"}
    Path("app.d").write_text(HELLO)
    shutil.copy(SOURCE / "examples/list.c", ".")
    libdir = run(["pkg-config", "--variable=libdir", "dgcx"], env=private_prefix()).stdout.strip()
    for line in shown:
        program = Path("app" if line.startswith("ldc2") else "a.out").resolve()
        run(["sh", "-c", line], env=private_prefix())
        on_dgcx([program], preload=False, env={"LD_LIBRARY_PATH": libdir})
        program.unlink()


# The tarball and the Debian package


def add_objects(archive: tarfile.TarFile):
    """Adds this build's objects, but for those that depend on where dgcx is installed."""
    if '#define DGCX_LINK_ARGUMENTS ""' not in (BUILD / "config.h").read_text():
        return  # They may need libraries that a default configuration does not link.
    now = time.time()
    for layer in ("arch", "base", "cli", "druntime", "record", "thread", "units"):
        for path in (BUILD / layer).rglob("*"):
            is_wanted = path.suffix in (".o", ".lo") or path.name == ".dirstamp"
            if is_wanted and not path.stem.endswith("installation"):
                member = archive.gettarinfo(path, f"{release()}/{path.relative_to(BUILD)}")
                member.mtime = now
                with open(path, "rb") as content:
                    archive.addfile(member, content)


@functools.cache
def debian_build() -> Path:
    """Builds the tarball into a Debian package, with no Autotools on the PATH."""
    need("dh")
    seeded = OUTSIDE / tarball().name
    with tarfile.open(tarball()) as source, tarfile.open(seeded, "w:gz", compresslevel=0) as copy:
        for member in source:
            copy.addfile(member, source.extractfile(member))
        add_objects(copy)
    env = {"PATH": path_without(*AUTOTOOLS), "DEB_BUILD_OPTIONS": "noautodbgsym"}
    folder = OUTSIDE / "deb"
    run([SOURCE / "packaging/deb-build", seeded, folder], env=env, timeout=BUILD_TIMEOUT)
    return folder


def debian_package() -> Path:
    (package,) = debian_build().glob("dgcx_*.deb")
    return package


def check_installation(prefix: Path, zsh_folder: str):
    dgcx = prefix / "bin" / "dgcx"
    hello = [LDC.build("scenarios.d"), "hello"]
    assert IN_USE in run([dgcx, "run", *hello], env={"DGCX_OPTS": "stats=1"}).stderr
    flags = run([dgcx, "flags", "ldc2"]).stdout.split()
    assert f"-L{prefix}/lib/" in " ".join(flags)
    run([LDC.path, MODULE_PROGRAM, prefix / "include/d/dgcx.d", *flags, "-of=app"])
    check_module("./app")
    for pattern in (
        "include/dgcx.h",
        "share/man/man1/dgcx.1*",
        "share/bash-completion/completions/dgcx",
        "share/fish/vendor_completions.d/dgcx.fish",
        f"share/zsh/{zsh_folder}/_dgcx",
    ):
        assert any(prefix.glob(pattern)), f"{pattern} is not installed"


def test_the_tarball_holds_every_tracked_file():
    if not (SOURCE / ".git").exists():
        raise Skip("this is not a git checkout")
    tracked = run([need("git"), "-C", SOURCE, "ls-files", ":!.ci"]).stdout.splitlines()
    with tarfile.open(tarball()) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    assert set(tracked) <= packed, f"not distributed: {sorted(set(tracked) - packed)}"
    assert not any("__pycache__" in name for name in packed)


def test_the_tarball_builds_and_installs_without_autotools():
    stage = OUTSIDE / "from-tarball"
    install = ["make", "-C", debian_build() / release(), "install", f"DESTDIR={stage}"]
    run(install, env={"PATH": path_without(*AUTOTOOLS)})
    check_installation(stage / "usr", "site-functions")


def test_the_debian_package_runs_programs():
    stage = OUTSIDE / "from-deb"
    run(["dpkg-deb", "-x", debian_package(), stage])
    check_installation(stage / "usr", "vendor-completions")


def test_the_debian_package_claims_the_cpus_that_have_a_back_end():
    control = (SOURCE / "packaging/debian/control").read_text()
    cpus = {
        run([need("dpkg-architecture"), "-f", f"-a{name}", "-qDEB_HOST_GNU_CPU"]).stdout.strip()
        for name in re.search(r"^Architecture: (.*)", control, re.M)[1].split()
    }
    back_ends = {
        path.stem.removeprefix("registers_") for path in SOURCE.glob("arch/cpu/registers_*.h")
    }
    assert cpus == back_ends - {"libunwind"}


def test_the_debian_package_passes_lintian():
    run([need("lintian"), "--fail-on=error", debian_package()], timeout=BUILD_TIMEOUT)


# The man page and completion


def listed_in_help(heading, *command) -> list[str]:
    """The first column under a heading of --help."""
    text = run([DGCX, *command, "--help"]).stdout
    section = re.search(rf"^{heading}.*:\n((?:  .*\n)+)", text, re.M | re.I)
    assert section, f"no {heading} in {text}"
    return [name for row in re.findall(r"^  (\S+)", section[1], re.M) for name in row.split(",")]


def commands() -> list[str]:
    return listed_in_help("Subcommands")


def options_of(*command) -> set[str]:
    return set(listed_in_help("Options", *command))


def test_the_man_page_has_every_command_option_and_setting():
    page = SOURCE / "packaging" / "dgcx.1"
    sections = {}
    for section in re.split(r"^\.S[HS] ", page.read_text().replace("\\-", "-"), flags=re.M):
        tags = " ".join(re.findall(r"^\.TP\n(.*)", section, re.M))
        sections[section.partition("\n")[0]] = set(re.findall(r"(?<= )-[-\w]+|\w+(?==)", tags))
    assert sections["OPTIONS"] == options_of()
    assert sections["ENVIRONMENT"] == set(listed_in_help("Settings"))
    for command in commands():
        assert sections[command] == options_of(command) - {"-h", "--help"}, command


def complete_in_bash(line):
    script = """source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _dgcx; printf '%s\\n' "${COMPREPLY[@]}"
    """
    return run(["bash", "-c", script, "bash", COMPLETION / "dgcx", *line.split(" ")]).stdout


def complete_in_fish(line):
    script = "source $argv[1]; complete --do-complete $argv[2]"
    command = [need("fish"), "--no-config", "-c", script, COMPLETION / "dgcx.fish", line]
    return re.sub(r"\t.*", "", run(command, env={"HOME": Path.cwd()}).stdout)


def complete_in_zsh(line):
    """Types the line and a tab into a shell on a terminal, which notes what is offered."""
    Path(".zshrc").write_text("""
        fpath=($COMPLETION $fpath); autoload compinit; compinit -u
        compadd() {
          local -a matches
          (($@[(I)-[OAD]*])) || builtin compadd -O matches "$@"
          print -l -- ${matches:#-} >>offered
          builtin compadd "$@"
        }
        complete-and-exit() { zle complete-word; exit }
        zle -N complete-and-exit; bindkey '^I' complete-and-exit
    """)
    Path("offered").write_text("")
    script = "zmodload zsh/zpty; zpty z zsh -di; zpty -wn z \"$1\"$'\\t'; zpty -r z"
    env = {"HOME": Path.cwd(), "ZDOTDIR": Path.cwd(), "COMPLETION": COMPLETION, "TERM": "vt100"}
    run([need("zsh"), "-fc", script, "zsh", line], env=env)
    return Path("offered").read_text()


SHELLS = {"bash": complete_in_bash, "fish": complete_in_fish, "zsh": complete_in_zsh}


@pytest.mark.parametrize("shell", SHELLS)
def test_completion_offers_every_command_and_option(shell):
    def offered(line):
        return set(SHELLS[shell](line).split())

    assert offered("dgcx ") >= set(commands())
    for command in ([], *([name] for name in commands())):
        options = offered(" ".join(["dgcx", *command, "-"]))
        assert options | {"-h"} == options_of(*command), f"{command}: {options}"
    assert offered("dgcx flags --abi ") == {"phobos", "tango"}
    assert "--snapshots" in offered("dgcx run --log gc.log --s")
    assert "--snapshots" not in offered("dgcx run -- ./app --s")
