"""The Phobos and druntime sources that a compiler ships, and the parts of them that are not run."""

import configparser
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

WHOLE_MODULE = "all"
UNIT_TEST = re.compile(rb"^([\w@() \t]|/\*@\w+\*/)*\bunittest\b\s*(\{|//|/\*|$)", re.MULTILINE)
ASSERTION = re.compile(rb"\s*assert\s*\(")


@dataclass(frozen=True)
class Module:
    name: str
    source: Path

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Omission:
    release: str
    module: str
    line: int | None  # Of a unit test or of one assertion. None is the whole module.
    reason: str


def modules_with_tests(import_folder: Path) -> Iterator[Module]:
    for source in sorted(import_folder.rglob("*.d")):
        if UNIT_TEST.search(source.read_bytes()):
            parts = source.relative_to(import_folder).with_suffix("").parts
            yield Module(".".join(parts).removesuffix(".package"), source)


def read_omissions(path: Path, releases: list[str]) -> Iterator[Omission]:
    """A section is named `MODULE: TOPIC`, and holds a reason and the lines in each release."""
    sections = configparser.ConfigParser(interpolation=None)
    sections.read_string(path.read_text(), str(path))
    for title in sections.sections():
        places = dict(sections[title])
        reason = " ".join(places.pop("reason", "").split())
        if not reason:
            raise ValueError(f"{path}: [{title}] gives no reason")
        for release, lines in places.items():
            if release not in releases:
                raise ValueError(f"{path}: [{title}] names {release}, which is not in {releases}")
            for line in lines.split():
                number = None if line == WHOLE_MODULE else int(line)
                yield Omission(release, title.partition(":")[0], number, reason)


def source_without(module: Module, lines: list[int], scratch: Path) -> Path:
    """The module with the tests or assertions that start on these lines compiled out."""
    if not lines:
        return module.source
    text = module.source.read_bytes().split(b"\n")
    for number in lines:
        line = text[number - 1] if 0 < number <= len(text) else b""
        if not UNIT_TEST.match(line) and not ASSERTION.match(line):
            raise ValueError(f"{module.source}:{number} starts neither a test nor an assertion")
        # The empty block keeps the `else` of an enclosing `if` from binding to this condition.
        text[number - 1] = b"version (all) {} else " + line
    edited = b"\n".join(text)
    copy = scratch / hashlib.sha1(edited).hexdigest()[:16] / module.source.name
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(edited)
    return copy
