"""What every Python test starts from."""

import os
import tempfile

import pytest
from harness import SCRATCH


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch):
    """In the build folder, since /tmp may forbid running programs or lack O_DIRECT."""
    for variable in ("DGCX_OPTS", "LD_PRELOAD"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("MAKEFLAGS", "")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        os.chdir(folder)
        yield
        os.chdir(SCRATCH)


def pytest_make_parametrize_id(val):
    return str(val)
