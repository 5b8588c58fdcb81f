"""Shared by the tests of the log, the profile and snapshots."""

import contextlib
import json
import os
import random
import subprocess
import time
from pathlib import Path

from harness import DGCX, HERE, LDC, TIMEOUT, run

SOURCE_FILE = HERE / "programs" / "recorded.d"
# As the first version of each format wrote them, and as the last release did.
RELEASED = HERE / "formats"
AWKWARD_NAME = b'<script>alert("1")&amp;\\\x1b[31m\xff\xc3\xa9'


def recorded(compiler=LDC, *flags, **options):
    return compiler.build("recorded.d", *flags, compile_flags=["-g"], **options)


def ailments(compiler=LDC):
    return compiler.build("ailments.d", compile_flags=["-g"])


def line_of(comment):
    lines = SOURCE_FILE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(comment))


def dgcx(*arguments, **options):
    return run([DGCX, *arguments], **options)


def refusal(*arguments, **options):
    done = dgcx(*arguments, status=125, **options)
    return done.stderr


def status_of(pid):
    return json.loads(dgcx("status", pid, "--json").stdout)


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT  # Only to end a hang.
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def awkward_copy():
    """The test program, under a name that is markup, an escape sequence and not UTF-8."""
    name = "./" + os.fsdecode(AWKWARD_NAME)
    os.symlink(recorded(), name)
    return name


@contextlib.contextmanager
def waiting(*command, status=0, env=None, launcher=()):
    """Runs dgcx until the program says that it is ready. Leaving lets it end."""
    with subprocess.Popen(
        [*launcher, DGCX, *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, **(env or {})},
    ) as process:
        try:
            process.greeting = process.stdout.readline()
            assert "ready" in process.greeting
            yield process
            process.output = process.communicate(timeout=TIMEOUT)[0]
            assert process.returncode == status, process.returncode
        finally:
            process.kill()


def survives_damage(path, *command):
    """Whatever bytes change, the file is read or refused by name. Returns the refusals."""
    whole, generator, refusals = Path(path).read_bytes(), random.Random(1), 0
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[generator.randrange(len(whole))] = generator.choice(b'\0\xff\x80-09"{\n')
        Path("damaged").write_bytes(damaged)
        done = dgcx(*command, "damaged", status=None)
        assert done.returncode == 0 or (done.returncode == 125 and "damaged" in done.stderr), done
        refusals += done.returncode != 0
    return refusals
