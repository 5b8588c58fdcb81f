"""Runs a program under a seccomp filter that kills. Usage: filters.py NAME PROGRAM ARGUMENTS"""

import ctypes
import ctypes.util
import json
import os
import signal
import sys

from harness import TOOLCHAINS, Skip, build_c, need, run

KILL, ERRNO, ALLOW = 0x8000_0000, 0x5_0000, 0x7FFF_0000
OPERATORS = {"SCMP_CMP_EQ": 4, "SCMP_CMP_MASKED_EQ": 7}
DOCKER_PACKAGE = "golang-github-docker-docker-dev"
DOCKER_PROFILE = "usr/share/gocode/src/github.com/docker/docker/profiles/seccomp/default.json"
MADV_COLLAPSE = 25


class Comparison(ctypes.Structure):
    _fields_ = (
        ("index", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("first", ctypes.c_uint64),
        ("second", ctypes.c_uint64),
    )


def systemd_group(name):
    if not name.startswith("@"):
        return {name}
    listing = run([need("systemd-analyze"), "syscall-filter", name]).stdout
    members = [line.strip() for line in listing.splitlines()[1:]]
    return set().union(*(systemd_group(m) for m in members if m and not m.startswith("#")))


def systemd_rules(*denied):
    calls = systemd_group("@system-service").difference(*map(systemd_group, denied))
    return [(ALLOW, call, []) for call in calls]


def docker_rules():
    """For a container without capabilities."""
    paths = [root / DOCKER_PROFILE for root in (TOOLCHAINS / "docker", TOOLCHAINS / "/")]
    found = [path for path in paths if path.exists()]
    if not found:
        raise Skip(f"{DOCKER_PACKAGE} is neither installed nor unpacked in {TOOLCHAINS}/docker")
    machine = os.uname().machine
    cpu = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
    rules = []
    for rule in json.loads(found[0].read_text())["syscalls"]:
        only, unless = rule.get("includes", {}), rule.get("excludes", {})
        if (
            "caps" in only
            or cpu not in only.get("arches", [cpu])
            or cpu in unless.get("arches", [])
        ):
            continue
        action = ALLOW if rule["action"] == "SCMP_ACT_ALLOW" else ERRNO | rule["errnoRet"]
        tests = [
            Comparison(test["index"], OPERATORS[test["op"]], test["value"], test.get("valueTwo", 0))
            for test in rule.get("args") or []
        ]
        rules += [(action, call, tests) for call in rule["names"]]
    return rules


# Each gives the action for any other call, and the rules.
FILTERS = {
    "systemd": lambda: (KILL, systemd_rules()),
    "systemd-strict": lambda: (KILL, systemd_rules("@privileged", "@resources")),
    "docker": lambda: (KILL, docker_rules()),
    "docker-with-userfaultfd": lambda: (KILL, [*docker_rules(), (ALLOW, "userfaultfd", [])]),
    "no-collapse": lambda: (
        ALLOW,
        [(KILL, "madvise", [Comparison(2, OPERATORS["SCMP_CMP_EQ"], MADV_COLLAPSE)])],
    ),
}


def libseccomp():
    name = ctypes.util.find_library("seccomp")
    if not name:
        raise Skip("libseccomp is not installed")
    return ctypes.CDLL(name)


def under(name):
    """The words to put before a command. Skips the test if the filter cannot be made."""
    libseccomp()
    FILTERS[name]()
    # Neither a container nor an unprivileged service has /dev/userfaultfd.
    return [build_c("confined.c"), "no-device", sys.executable, "-B", __file__, name]


def load(name):
    library, (otherwise, rules) = libseccomp(), FILTERS[name]()
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(otherwise))
    for action, call, tests in rules:
        number = library.seccomp_syscall_resolve_name(call.encode())
        if number >= 0:  # Or it belongs to another CPU.
            array = (Comparison * len(tests))(*tests)
            assert library.seccomp_rule_add_array(context, action, number, len(tests), array) == 0
    assert library.seccomp_load(context) == 0


if __name__ == "__main__":
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    load(sys.argv[1])
    os.execvp(sys.argv[2], sys.argv[2:])
