"""Packaged D programs as workloads. Each function writes its input and returns its command."""

import random
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path


def lowmem(folder: Path, compiler: str) -> list[str]:
    (folder / "big.d").write_text(
        "import std;\n"
        + "".join(
            f'struct S{i} {{ int a; string b; }}\nstring f{i}(S{i}[] s) {{ return format("%s %s", '
            f's.sort!"a.a < b.a".map!(x => x.b.matchAll(regex("a+")).array), s.to!string); }}\n'
            for i in range(60)
        )
    )
    return [compiler, "--lowmem", "-o-", str(folder / "big.d")]


def dustmite(folder: Path, _compiler: str) -> list[str]:
    (folder / "src").mkdir(exist_ok=True)
    functions = (f"int f{i}(int x) {{ return x * {i} + g({i}, x - 1); }}\n" for i in range(5000))
    (folder / "src/big.d").write_text("".join(functions))
    test = "grep -q f1234 big.d && grep -q f777 big.d"
    return ["dustmite", str(folder / "src"), test]


def girtod(folder: Path, _compiler: str) -> list[str]:
    packages = {"glib": "GLib", "gobject": "GObject", "gio": "Gio"}
    lines = (f"wrap: {name}\nfile: {gir}-2.0.gir\n" for name, gir in packages.items())
    (folder / "APILookup.txt").write_text("".join(lines))
    return ["girtod", "-i", str(folder), "-o", str(folder / "out")]


def sambamba(folder: Path, _compiler: str) -> list[str]:
    generator = random.Random(1)
    sam, bam = folder / "reads.sam", folder / "reads.bam"
    with sam.open("w") as reads:
        reads.write("@HD\tVN:1.6\n@SQ\tSN:chr1\tLN:100000000\n")
        for i, position in enumerate(sorted(generator.sample(range(1, 99_000_000), 500_000))):
            bases = "".join(generator.choices("ACGT", k=50))
            reads.write(f"r{i}\t0\tchr1\t{position}\t60\t50M\t*\t0\t0\t{bases}\t{'I' * 50}\n")
    convert = ["sambamba", "-q", "view", "-S", "-f", "bam", "-o", str(bam), str(sam)]
    subprocess.run(convert, check=True)
    return ["sambamba", "-q", "markdup", f"--tmpdir={folder}", str(bam), str(folder / "out.bam")]


PROGRAMS: dict[str, Callable[[Path, str], list[str]]] = {
    program.__name__: program for program in (lowmem, dustmite, girtod, sambamba)
}


def remove_results(command: list[str]) -> None:
    """dustmite refuses to overwrite those of its last run."""
    if "dustmite" in command:
        shutil.rmtree(f"{command[-2]}.reduced", ignore_errors=True)


def prepare(name: str, folder: Path, compiler: str) -> list[str]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return PROGRAMS[name](folder, compiler)
