"""Packaged D programs, not rebuilt, must do the same work on dgcx as on stock."""

import json
import random
from pathlib import Path

from harness import NEWEST_LDC, Skip, need, on_dgcx, run


def same_on_both(command, prepare=lambda: None, results=lambda done: done.stdout):
    outcomes = []
    for launch in (run, on_dgcx):
        prepare()
        outcomes.append(results(launch(command)))
    assert outcomes[0] and outcomes[0] == outcomes[1]


def take_files(folder):
    files = {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
    run(["rm", "-rf", folder])
    return files


def test_dub():
    Path("source").mkdir()
    for i in range(300):
        Path(f"source/part{i}.d").write_text(f"module part{i};\n")
    configurations = [{"name": f"c{i}", "versions": [f"V{i}"]} for i in range(50)]
    package = {"name": "sample", "targetType": "library", "configurations": configurations}
    Path("dub.json").write_text(json.dumps(package))
    same_on_both([need("dub"), "describe", "--skip-registry=all", f"--compiler={need('ldc2')}"])


def test_dustmite():
    Path("src").mkdir()
    functions = (f"int f{i}(int x) {{ return x * {i} + g({i}, x - 1); }}\n" for i in range(2000))
    Path("src/big.d").write_text("".join(functions))
    command = [need("dustmite"), "src", "grep -q f1234 big.d && grep -q f77 big.d"]
    same_on_both(command, results=lambda _: take_files("src.reduced"))


def test_girtod():
    if not Path("/usr/share/gir-1.0/Gio-2.0.gir").exists():
        raise Skip("libgirepository1.0-dev is not installed")
    packages = {"glib": "GLib", "gobject": "GObject", "gio": "Gio"}
    lines = (f"wrap: {name}\nfile: {gir}-2.0.gir\n" for name, gir in packages.items())
    Path("APILookup.txt").write_text("".join(lines))
    same_on_both([need("girtod"), "-i", ".", "-o", "out"], results=lambda _: take_files("out"))


def test_sambamba():
    generator = random.Random(1)
    with open("reads.sam", "w") as sam:
        sam.write("@HD\tVN:1.6\n@SQ\tSN:chr1\tLN:100000000\n")
        for i, position in enumerate(generator.sample(range(1, 99_000_000), 100_000)):
            bases = "".join(generator.choices("ACGT", k=50))
            sam.write(f"r{i}\t0\tchr1\t{position}\t60\t50M\t*\t0\t0\t{bases}\t{'I' * 50}\n")
    run([need("sambamba"), "view", "-S", "-f", "bam", "-o", "reads.bam", "reads.sam"])
    same_on_both(["sambamba", "view", "-S", "-f", "json", "reads.sam"])
    same_on_both(
        ["sambamba", "sort", "-t", "4", "-m", "8M", "--tmpdir=.", "-o", "sorted.bam", "reads.bam"],
        results=lambda _: run(["sambamba", "view", "sorted.bam"]).stdout,
    )


def test_ldc2_lowmem():
    Path("big.d").write_text(
        "import std;\n"
        'string f(string s) { return format("%s %s", s.matchAll(regex("a+")), parseJSON(s)); }\n'
    )
    command = [need(NEWEST_LDC.path), "--lowmem", "-c", "big.d", "-of=out/big.o"]
    same_on_both(command, results=lambda _: take_files("out"))
