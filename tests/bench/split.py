"""Where a command's CPU time goes, by sampling with perf."""

import re
import subprocess
from pathlib import Path

# The first pattern that matches a sample's object claims it.
PARTS = {
    "dgcx": r"libdgcx",
    "runtime": r"druntime|phobos",
    "libc": r"libc\.|ld-linux",
    "kernel": r"kernel",
    "program": r"",
}


def split(command: list[str], folder: Path) -> dict[str, float]:
    """Each part's share, in percent."""
    samples = str(folder / "perf.data")
    subprocess.run(["perf", "record", "-o", samples, *command], capture_output=True, check=True)
    report = ["perf", "report", "-i", samples, "--sort=dso", "--stdio", "-q"]
    shares = dict.fromkeys(PARTS, 0.0)
    for share, name in re.findall(r"([\d.]+)%\s+(\S+)", subprocess.check_output(report, text=True)):
        shares[next(part for part, pattern in PARTS.items() if re.search(pattern, name))] += float(
            share
        )
    return shares
