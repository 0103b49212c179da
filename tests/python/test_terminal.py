"""The command line on a real pseudo-terminal."""

import json
import time

import pexpect
import pytest
from conftest import PATIENCE

UP = "\x1b[A"


@pytest.fixture
def terminal(env):
    def start(*arguments, **variables):
        settings = env | {"TERM": "xterm"} | variables
        return pexpect.spawn("plkb", list(arguments), env=settings, cwd=env["HOME"], encoding="utf-8", timeout=PATIENCE)

    return start


def until_busy(plkb, workers):
    deadline = time.monotonic() + PATIENCE
    while json.loads(plkb("status", "--json"))["busy_workers"] != workers:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_table_is_aligned_by_width_on_screen(plkb, terminal):
    plkb("assert", "city('東京', 14)", "city(oslo, 1)", r"city('a\e[1m', 0)")
    shown = terminal("query", "city(Name, N)", NO_COLOR="1").read().splitlines()
    assert shown == ["Name        N", "東京        14", "oslo        1", r"a\u{1b}[1m  0"]


def test_an_error_has_its_line_and_colour(terminal):
    shown = terminal("query", "p(a, , b)").read()
    assert "\x1b[31merror[syntax_error]" in shown
    assert "| p(a, , b)" in shown
    assert "\x1b" not in terminal("query", "p(a, , b)", NO_COLOR="1").read()


def test_ctrl_c_stops_the_query(plkb, terminal):
    query = terminal("query", "--timeout", "10m", "repeat, fail")
    until_busy(plkb, 1)
    query.sendintr()
    query.expect(pexpect.EOF)
    until_busy(plkb, 0)


def test_the_repl_completes_continues_cancels_and_remembers(plkb, terminal, tmp_path):
    plkb("assert", "ancestor(tom, zebedee)")
    (tmp_path / "prolog-mcp.json").write_text('{"defaultQueryTimeoutMs": 600000}')
    repl = terminal("repl")
    repl.expect_exact("?- ")
    repl.send("repeat, fail.\r")
    until_busy(plkb, 1)
    repl.sendintr()
    repl.expect_exact("cancelled")
    until_busy(plkb, 0)
    repl.expect_exact("?- ")
    repl.send("anc\ttom,\r")
    repl.expect_exact("|  ")
    repl.send("Who).\r")
    repl.expect_exact("zebedee")
    repl.expect_exact("?- ")
    repl.sendeof()
    repl.expect(pexpect.EOF)

    again = terminal("repl")
    again.expect_exact("?- ")
    again.send(f"{UP}\r")
    again.expect_exact("zebedee")
    again.close()


@pytest.mark.parametrize(
    "command",
    [
        ["hydrate", "hello"],
        ["tabulate", "--format", "csv"],
        ["tabulate", "--format", "markdown"],
        ["export", "--format", "csv"],
        ["query", "statement(X)", "--format", "tsv"],
        ["query", "statement(X)", "--json"],
        ["query", "statement(_X), write(_X)"],
        ["query", "statement(_X), atom_string(_X, _S), format(_S, [])"],
        ["run", "title.pl", "write('\\e]0;title\\a')"],
        ["rules", "get", "title"],
        ["remember", "--facts", '{"entity": "e", "attribute": "a", "value": "other"}'],
    ],
)
def test_stored_escape_sequences_do_not_reach_the_terminal(plkb, terminal, tmp_path, command):
    text = "hello \x1b]0;title\x07 \x9b2J"
    plkb("remember", text)
    plkb("remember", "--facts", json.dumps({"entity": "e", "attribute": "a", "value": text}))
    (tmp_path / "title.pl").write_text(f"% {text}\n")
    plkb("rules", "save", "title", "title.pl")
    shown = terminal(*command, NO_COLOR="1").read()
    assert "]0;title" in shown
    assert not set(shown) & set("\x1b\x07\x9b")
