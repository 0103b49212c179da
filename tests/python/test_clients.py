"""The example clients."""

import subprocess
import sys

import pytest
from conftest import BINARIES, PROJECT


@pytest.mark.parametrize(
    "command",
    [[sys.executable, PROJECT / "examples/clients/client.py"], [BINARIES / "examples/rust-client"]],
    ids=["python", "rust"],
)
def test_an_example_client_stores_and_asks(env, plkb, command):
    variables = {**env, "PYTHONPATH": str(PROJECT / "proto")}
    printed = subprocess.check_output(command, env=variables, cwd=env["HOME"], text=True)
    assert printed == "web needs orders\nweb needs stock\n"
    assert plkb("--namespace", "example", "query", "calls(web, X)") == "orders\n"
