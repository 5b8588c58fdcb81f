"""The manual's examples run as shown, and its links lead somewhere."""

import os
import re
import shutil
from pathlib import Path

from harness import BUILD, SOURCE, TIMEOUT, Skip, need, run

README = SOURCE / "README.md"
PAGES = [README, *sorted(SOURCE.glob("docs/*.md"))]
CANNOT_INSTALL = 77


def examples(page: Path) -> list[tuple[str, list[str]]]:
    """Each command with the output shown for it. A block that shows output has prompts."""
    found = []
    for block in re.findall(r"(?<=\n\n)(?:    .*\n)+", page.read_text()):
        lines = [line.removeprefix("    ") for line in block.splitlines()]
        for line in lines:
            if line.startswith("$ ") or not lines[0].startswith("$ "):
                found.append((line.removeprefix("$ "), []))
            elif line != "…":
                found[-1][1].append(line)
    return found


def without_estimates(text: str) -> str:
    """Sizes, shares and counts vary from run to run. The number of a source line does not."""
    return re.sub(r" +", " ", re.sub(r"(?<!\S)\+?\d[\d,.]*(%| [KMG]iB)?", " N", text))


def as_a_new_user() -> dict[str, str | Path]:
    """Makes this folder look like a checkout, from which nothing is installed on the system."""
    for path in SOURCE.iterdir():
        if not path.name.startswith("build"):
            Path(path.name).symlink_to(path)
    Path("build").symlink_to(BUILD)
    stand_ins = Path("stand-ins").resolve()
    stand_ins.mkdir()
    for name, body in (("sudo", 'exec "$@"'), ("apt-get", f"exit {CANNOT_INSTALL}")):
        (stand_ins / name).write_text(f"#!/bin/sh\n{body}\n")
        (stand_ins / name).chmod(0o755)
    stage = Path("stage").resolve()
    prefix = re.search(r"^prefix = (.*)", (BUILD / "Makefile").read_text(), re.M)[1]
    path = f"{stand_ins}:{stage}{prefix}/bin:{os.environ['PATH']}"
    return {"PATH": path, "DESTDIR": stage, "MAKEFLAGS": ""}


def test_the_commands_of_the_readme_do_what_it_shows():
    need("dpkg-query")
    env = as_a_new_user()
    compared = 0
    for command, shown in examples(README):
        if command.startswith("scripts/test"):
            continue  # That is what runs this.
        done = run(["bash", "-c", command], env=env, status=None, timeout=5 * TIMEOUT)
        if done.returncode == CANNOT_INSTALL:
            raise Skip(f"`{command}` would install packages")
        output = done.stdout + done.stderr
        assert done.returncode == 0, f"{command}: status {done.returncode}\n{output[-2000:]}"
        for line in shown:
            assert without_estimates(line) in without_estimates(output), f"{line}\n{output}"
            compared += 1
    assert compared > 0
    assert shutil.which("dgcx", path=env["PATH"]).startswith(str(env["DESTDIR"]))
    assert "<svg" in Path("gc.html").read_text()


def test_the_commands_for_a_service_find_its_leak():
    Path("examples").symlink_to(SOURCE / "examples")
    steps = examples(SOURCE / "docs" / "service.md")
    script = "trap 'kill $PID' EXIT\n" + "".join(f"{step}\necho ====\n" for step, _ in steps)
    done = run(["bash", "-ec", script], env={"PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert any(shown for _, shown in steps)
    for (_, shown), output in zip(steps, done.stdout.split("====\n")[:-1], strict=True):
        for line in shown:
            assert without_estimates(line) in without_estimates(output), f"{line}\n{output}"
    assert ".carts " in done.stdout


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        assert page == README or f"(docs/{page.name})" in README.read_text(), f"{page} is unlisted"
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: no {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: no {name}#{anchor}"
