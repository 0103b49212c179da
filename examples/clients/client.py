"""Stores two facts and a rule over gRPC, and asks a question.

    pip install grpcio grpcio-tools
    PYTHONPATH=proto python examples/clients/client.py

PYTHONPATH names the folder that holds plkb/v1/*.proto.
"""

import json
import subprocess
import sys
import uuid
from collections.abc import Iterator
from typing import Any

import grpc

CLAUSES = """
    calls(web, orders).
    calls(orders, stock).
    needs(A, B) :- calls(A, B).
    needs(A, C) :- calls(A, B), needs(B, C)."""

services: Any = grpc.services("plkb/v1/kb.proto")
query: Any = grpc.protos("plkb/v1/query.proto")
write: Any = grpc.protos("plkb/v1/write.proto")


def connect() -> grpc.Channel:
    """Asks the command line for the socket, which also starts the daemon if none runs."""
    status = json.loads(subprocess.check_output(["plkb", "status", "--json"]))
    # Without this option grpcio sends the socket's path as the authority, which HTTP/2 forbids.
    return grpc.insecure_channel(f"unix:{status['socket']}", options=[("grpc.default_authority", "localhost")])


def check(outcome: Any) -> None:
    """A refusal is a field of the reply, not a gRPC status."""
    if outcome.HasField("error"):
        sys.exit(f"{outcome.error.code}: {outcome.error.detail} {outcome.error.hint}")


def rows(kb: Any, goal: str, **bind: str) -> Iterator[Any]:
    """Text given in `bind` becomes an atom, and is never read as Prolog."""
    for part in kb.Query(query.QueryRequest(caller={"namespace": "example"}, goal=goal, bind=bind)):
        yield from part.rows
        check(part.end)


def main() -> None:
    with connect() as channel:
        kb = services.KbStub(channel)
        # With an id, a write that is sent again after a broken connection is applied once.
        caller = {"namespace": "example", "request_id": uuid.uuid4().hex}
        check(kb.Assert(write.AssertRequest(caller=caller, term=CLAUSES)))
        for row in rows(kb, "needs(Service, What)", Service="web"):
            print("web needs", row.values[0].atom)


if __name__ == "__main__":
    main()
