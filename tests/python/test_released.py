"""What a release offered, every later one offers too.

Each file of tests/released/ has a line for each thing that programs may rely on. No line may go or change.
`PLKB_RECORD=1 make test-python` adds the lines of what is new.
"""

import json
import os
import re
import subprocess

import pytest
from conftest import PROJECT
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet
from grpc_tools import protoc

RELEASED = PROJECT / "tests/released"


def grpc_lines(env):
    sources = [str(file) for file in (PROJECT / "proto").glob("plkb/*/*.proto")]
    compiled = f"{env['HOME']}/descriptors"
    assert protoc.main(["protoc", f"-I{PROJECT / 'proto'}", f"--descriptor_set_out={compiled}", *sources]) == 0
    with open(compiled, "rb") as stream:
        files = FileDescriptorSet.FromString(stream.read()).file
    for file in files:
        yield from type_lines(file.package, file.message_type, file.enum_type)
        for service in file.service:
            for method in service.method:
                request = "stream " * method.client_streaming + method.input_type
                reply = "stream " * method.server_streaming + method.output_type
                yield f"{file.package}.{service.name}/{method.name}({request}) {reply}"


def type_lines(scope, messages, enums):
    for enum in enums:
        yield from (f"{scope}.{enum.name}.{value.name} = {value.number}" for value in enum.value)
    for message in messages:
        name = f"{scope}.{message.name}"
        yield from type_lines(name, message.nested_type, message.enum_type)
        for field in message.field:
            kind = field.type_name or FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
            repeated = "repeated " * (field.label == field.LABEL_REPEATED)
            oneof = f" in {message.oneof_decl[field.oneof_index].name}" if field.HasField("oneof_index") else ""
            yield f"{name}.{field.name} = {field.number} {repeated}{kind}{oneof}"


def tool_lines(env):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["plkb-mcp"], env=env, cwd=env["HOME"], **pipes) as shim:
        shim.stdin.writelines(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
        shim.stdin.flush()
        listing = next(reply for reply in map(json.loads, shim.stdout) if reply.get("id") == 2)
    for tool in listing["result"]["tools"]:
        # On one line, so that a new required argument changes it.
        yield f"{tool['name']} requires [{', '.join(sorted(tool['inputSchema'].get('required', [])))}]"
        yield from schema_lines(tool["name"], tool["inputSchema"])


def schema_lines(path, schema):
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}.{key}: {inner.get('type', 'any')}"
        yield from schema_lines(f"{path}.{key}", inner)
    if "items" in schema:
        yield f"{path}[]: {schema['items'].get('type', 'any')}"
        yield from schema_lines(f"{path}[]", schema["items"])
    if "default" in schema:
        yield f"{path} defaults to {json.dumps(schema['default'])}"
    yield from (f"{path} takes {choice}" for choice in schema.get("enum", []))


def command_lines(env, commands=(["plkb"], ["plkb-mcp"], ["plkbd"])):
    for command in commands:
        name = " ".join(command)
        text = subprocess.check_output([*command, "-h"], env=env, text=True)
        usage = re.search(r"^Usage: .*", text, re.MULTILINE)[0]
        yield f"{name} requires [{', '.join(re.findall(r'<([A-Z_]+)>', usage))}]"
        # Global options are listed once, for the program.
        own = text if len(command) == 1 else text.partition("Global options:")[0]
        for short, flag, value, about in re.findall(r"^  (?:(-\w),|   ) (--[\w-]+)( <)?(.*)", own, re.MULTILINE):
            spellings = [spelling for spelling in (flag, short) if spelling and flag != "--help"]
            yield from (f"{name} {spelling}{' VALUE' * bool(value)}" for spelling in spellings)
            yield from (f"{name} {flag} takes {choice}" for choice in choices(about))
        for about in re.findall(r"^  [<\[][A-Z_]+[>\]](.*)", own, re.MULTILINE):
            yield from (f"{name} takes {choice}" for choice in choices(about))
        # The program's own commands are in groups, each under its job.
        listed = re.findall(r"^  ([a-z][\w-]*)  ", text.partition("Options:\n")[0], re.MULTILINE)
        yield from command_lines(env, [[*command, word] for word in listed if word != "help"])


def choices(about):
    found = re.search(r"\[possible values: (.*?)\]", about)
    return found[1].split(", ") if found else []


@pytest.mark.parametrize(("name", "lines"), [("grpc", grpc_lines), ("tools", tool_lines), ("commands", command_lines)])
def test_nothing_released_is_lost_or_changed(env, name, lines):
    file = RELEASED / f"{name}.txt"
    offered, released = set(lines(env)), set(file.read_text().splitlines())
    assert sorted(released - offered) == [], "these were released, and must stay"
    if os.environ.get("PLKB_RECORD"):
        file.write_text("".join(f"{line}\n" for line in sorted(offered)))
    else:
        assert sorted(offered - released) == [], "these are new: record them with PLKB_RECORD=1"


def test_every_released_config_key_is_known(env):
    config = {**env, "PLKB_CONFIG": str(RELEASED / "config.json"), "KB_DIR": f"{env['HOME']}/.local/share/plkb"}
    run = subprocess.run(["plkb", "--strict", "query", "true"], env=config, cwd=env["HOME"], capture_output=True)
    assert (run.stdout, run.stderr, run.returncode) == (b"true\n", b"", 0)
