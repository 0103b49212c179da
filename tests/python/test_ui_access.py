"""Whom `plkb ui` serves, and what it lets them do."""

import http.client
import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import urlsplit


class Server:
    def __init__(self, address):
        parts = urlsplit(address)
        self.port, self.token = parts.port, parts.query.removeprefix("token=")

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        is_endless = response.headers["content-type"] == "text/event-stream"
        response.text = (response.readline() if is_endless else response.read()).decode()
        connection.close()
        return response

    def call(self, name, **arguments):
        return json.loads(self.request(f"/{self.token}/call", json.dumps({"name": name, "arguments": arguments})).text)


RETRACT = {"change": {"retract": {"term": "secret(_)"}}, "preview": False}


def every_kind_of_request(token):
    """A path and a body for the page, a file, the stream of changes, a read and a write."""
    return [
        (f"/?token={token}", None),
        (f"/{token}/app.js", None),
        (f"/{token}/changes/default", None),
        (f"/{token}/call", json.dumps({"name": "schema"})),
        (f"/{token}/call", json.dumps({"name": "write", "arguments": RETRACT})),
    ]


def test_it_listens_on_loopback_with_a_new_token_each_time(serve):
    addresses = [serve("--no-open")[1] for _ in range(2)]
    assert all(re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", address) for address in addresses)
    first, second = map(Server, addresses)
    assert first.token != second.token
    sockets = [line.split() for name in ["tcp", "tcp6"] for line in Path("/proc/net", name).read_text().splitlines()]
    listening = [fields[1] for fields in sockets if fields[1].endswith(f":{first.port:04X}") and fields[3] == "0A"]
    assert listening == [f"0100007F:{first.port:04X}"]


def test_a_port_that_is_taken_is_an_error(serve, env):
    port = Server(serve("--no-open")[1]).port
    run = subprocess.run(["plkb", "ui", "--no-open", "--port", str(port)], env=env, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, "")
    assert f"io_error: cannot listen on port {port}" in run.stderr


def test_only_its_own_page_with_the_token_is_served(serve, plkb):
    plkb("assert", "secret(sauce)")
    server = Server(serve("--no-open")[1])
    token, port = server.token, server.port
    wrong_tokens = ["", "0" * 32, token[:-1], token + "0"]
    refused = [(request, {}) for wrong in wrong_tokens for request in every_kind_of_request(wrong)]
    refused += [((path, None), {}) for path in ["/", "/app.js", "/call", "/changes/default", "/?ticket=" + token]]
    strangers = [
        {"Host": f"other.example:{port}"},
        {"Host": f"127.0.0.1.other.example:{port}"},
        {"Host": f"127.0.0.1:{port + 1}"},
        {"Host": ""},
        {"Origin": "http://other.example"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": f"https://127.0.0.1:{port}"},
        {"Origin": "null"},
    ]
    refused += [(request, headers) for headers in strangers for request in every_kind_of_request(token)]
    for (path, body), headers in refused:
        response = server.request(path, body, **headers)
        assert response.status == 403, (path, headers)
        assert token not in response.text and "sauce" not in response.text
    assert plkb("query", "secret(X)") == "sauce\n"

    for host in [f"127.0.0.1:{port}", f"localhost:{port}"]:
        for path, body in every_kind_of_request(token):
            response = server.request(path, body, Host=host, Origin=f"http://{host}")
            assert response.status == 200, path
            policy = response.headers["content-security-policy"]
            assert "default-src 'none'" in policy and "trusted-types 'none'" in policy and "unsafe" not in policy
    assert plkb("query", "aggregate_all(count, secret(_), N)") == "0\n"


def test_a_bad_request_gets_an_error(serve):
    server = Server(serve("--no-open")[1])
    assert server.request(f"/{server.token}/../Cargo.toml").status == 404
    assert server.request(f"/{server.token}/app.js", "text").status == 405
    assert json.loads(server.request(f"/{server.token}/call", "{").text)["error"] == "invalid_argument"
    assert server.call("rows", goal=5)["error"] == "invalid_argument"
    assert server.call("prolog_write_file", path="core.pl", content="a.")["error"] == "unknown_tool"


def test_read_only_allows_no_change(serve, plkb):
    plkb("assert", "secret(sauce)")
    handle = plkb("remember", "The sauce is secret").strip()
    before = plkb("log")
    server = Server(serve("--no-open", "--read-only")[1])
    for change in [RETRACT["change"], {"undo": 1}, {"forget": {"handle": handle, "clause": ""}}]:
        assert server.call("write", change=change, preview=False)["error"] == "read_only"
    assert server.call("rows", goal="retract(secret(_))")["stopped_by"]["error"] == "unsafe_goal"
    assert plkb("log") == before


def test_the_browser_gets_an_address_that_works_once(serve, env, tmp_path):
    os.mkfifo(tmp_path / "opened")
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > "$HOME/opened"\n')
    browser.chmod(0o755)
    env["BROWSER"] = str(browser)
    address = serve()[1]
    server, opened = Server(address), urlsplit((tmp_path / "opened").read_text().strip())
    assert server.token not in opened.query
    assert server.request(f"/?{opened.query}").headers["location"] == address
    assert server.request(f"/?{opened.query}").status == 403
