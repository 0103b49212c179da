"""A throw-away home for each test, whose clients start their own daemon."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
BINARIES = Path(os.environ.get("PLKB_BIN", PROJECT / "target/debug"))
# How many seconds to wait before calling it a hang.
PATIENCE = 60

# A shell starts its background jobs with SIGINT ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def env(tmp_path):
    """The environment of the programs under test: only HOME and PATH, since MCP hosts pass on little more."""
    variables = {"HOME": str(tmp_path), "PATH": f"{BINARIES}:{os.environ['PATH']}"}
    yield variables
    subprocess.run(["plkb", "stop"], env=variables, cwd=tmp_path, check=True, timeout=90)


@pytest.fixture
def plkb(env):
    """Runs the command line, which must succeed, and gives its output."""

    def run(*arguments):
        command = ["plkb", *arguments]
        return subprocess.run(command, env=env, cwd=env["HOME"], check=True, stdout=subprocess.PIPE, text=True).stdout

    return run


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def serve(env):
    """Starts `plkb ui` with these flags, and gives the process and the address that it printed."""
    started = []

    def start(*flags):
        command = ["plkb", "ui", *flags]
        started.append(subprocess.Popen(command, env=env, cwd=env["HOME"], stdout=subprocess.PIPE, text=True))
        return started[-1], started[-1].stdout.readline().strip()

    yield start
    for process in started:
        process.terminate()
        process.communicate()
