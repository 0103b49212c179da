"""Which servers a language model may be reached on, against a stand-in that serves HTTPS on loopback."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.keys_seen.append(self.headers["Authorization"])
        body = json.dumps({"choices": [{"message": {"content": "?- X is 6 * 7."}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(HTTPServer):
    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), Model)
        self.keys_seen, self.connections = [], 0
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, certificate.with_suffix(".key"))

    def get_request(self):
        connection, address = super().get_request()
        self.connections += 1
        return self.tls.wrap_socket(connection, server_side=True), address


def certify(file, *options):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", file.with_suffix(".key")]
    subprocess.run(["openssl", "req", "-x509", *key, "-subj", f"/CN={file.stem}", "-out", file, *options], check=True)
    return file


@pytest.fixture
def server(tmp_path):
    """Its certificate is signed by authority.pem, and not by stranger.pem."""
    certify(tmp_path / "stranger.pem")
    authority = certify(tmp_path / "authority.pem")
    signer = ["-CA", authority, "-CAkey", authority.with_suffix(".key")]
    uses = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    with Server(certify(tmp_path / "server.pem", *signer, *uses)) as started:
        threading.Thread(target=started.serve_forever).start()
        yield started
        started.shutdown()


def ask(env, server, trusted):
    variables = {**env, "PLKB_LLM_BASE_URL": f"https://127.0.0.1:{server.server_port}", "PLKB_LLM_API_KEY": "hush"}
    if trusted:
        variables["SSL_CERT_FILE"] = trusted
    command = ["plkb", "--json", "ask", "What is six times seven?"]
    return json.loads(subprocess.run(command, env=variables, cwd=env["HOME"], stdout=subprocess.PIPE).stdout)


def test_the_authority_in_ssl_cert_file_is_trusted(env, server):
    assert ask(env, server, "authority.pem")["solutions"] == [{"X": 42}]
    assert server.keys_seen == ["Bearer hush"]


@pytest.mark.parametrize("trusted", [None, "stranger.pem", "missing.pem"])
def test_a_server_that_is_not_trusted_is_tried_once_and_never_sees_the_key(env, server, trusted):
    reply = ask(env, server, trusted)
    assert reply["error"] == "model_error"
    assert "certificate" in reply["detail"] and "SSL_CERT_FILE" in reply["hint"]
    assert (server.keys_seen, server.connections) == ([], 1)
