"""The MCP SDK for Python as the host, in both protocol eras."""

import json
from contextlib import asynccontextmanager

import anyio
import pytest
from conftest import PATIENCE
from mcp import Client, MCPError, StdioServerParameters

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:resources/subscribe")]
both_eras = pytest.mark.parametrize("mode", ["legacy", "auto"])


def host(env, mode, *flags, **options):
    server = StdioServerParameters(command="plkb-mcp", args=list(flags), env=env, cwd=env["HOME"])
    return Client(server, mode=mode, read_timeout_seconds=PATIENCE, **options)


@asynccontextmanager
async def following(env, mode, uri):
    """Gives a client, and a function that waits for a kind of notice, such as `ResourceUpdated`."""
    seen = []

    async def note(notice):
        seen.append(type(notice).__name__.replace("Resources", "Resource").replace("Tools", "Tool"))

    async def hear(kind):
        with anyio.fail_after(PATIENCE):
            while not any(name.startswith(kind) for name in seen):
                await anyio.sleep(0.02)

    async def relay(subscription):
        async for event in subscription:
            await note(event)

    async with host(env, mode, message_handler=note) as client:
        await client.call_tool("prolog_query", {"goal": "true"})
        await client.list_resources()
        if mode == "legacy":
            await client.subscribe_resource(uri)
            yield client, hear
            return
        wanted = {"tools_list_changed": True, "resources_list_changed": True, "resource_subscriptions": [uri]}
        async with client.listen(**wanted) as subscription, anyio.create_task_group() as tasks:
            tasks.start_soon(relay, subscription)
            yield client, hear
            tasks.cancel_scope.cancel()


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_a_host_stores_asks_and_is_told_of_errors(env, mode, version):
    async with host(env, mode, "--agent", "ann") as client:
        assert client.protocol_version == version
        assert "prolog_schema" in client.instructions
        assert "prolog_query" in [tool.name for tool in (await client.list_tools()).tools]
        await client.call_tool("prolog_assert", {"term": "owns(ann, 'Zoë')"})
        result = await client.call_tool("prolog_query", {"goal": "owns(ann, X)", "limit": "5"})
        assert result.structured_content["solutions"] == [{"X": "Zoë"}]
        assert json.loads(result.content[0].text) == result.structured_content
        refused = await client.call_tool("prolog_query", {"goal": "owns(ann"})
        assert refused.is_error
        assert refused.structured_content["error"] == "syntax_error"


@both_eras
async def test_a_host_carries_on_across_a_restart(env, plkb, mode):
    async with host(env, mode) as client:
        await client.call_tool("prolog_assert", {"term": "kept(1)"})
        plkb("stop")
        result = await client.call_tool("prolog_query", {"goal": "kept(X)"})
        assert result.structured_content["solutions"] == [{"X": 1}]


@both_eras
async def test_a_cancelled_call_frees_its_worker(env, plkb, mode):
    async def until_busy(workers):
        with anyio.fail_after(PATIENCE):
            while json.loads(plkb("status", "--json"))["busy_workers"] != workers:
                await anyio.sleep(0.05)

    async with host(env, mode) as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "prolog_query", {"goal": "repeat, fail", "timeout_ms": 600_000})
            await until_busy(1)
            tasks.cancel_scope.cancel()
        await until_busy(0)


@both_eras
async def test_resources_are_listed_and_read(env, plkb, mode):
    plkb("--agent", "ann", "assert", "owns(ann, billing)")
    plkb("call", "save_rule_base", json.dumps({"name": "family", "content": "kin(a, b).\n"}))
    async with host(env, mode) as client:
        listed = (await client.list_resources()).resources
        texts = {str(each.uri): (await client.read_resource(each.uri)).contents[0].text for each in listed}
        assert "owns(ann, billing)." in texts["plkb://layers/agent:ann"]
        assert json.loads(texts["plkb://schema"])["predicates"][0]["name"] == "owns/2"
        assert texts["plkb://rules/family"] == "kin(a, b).\n"
        assert texts["plkb://guide"].startswith("# ")
        for missing in ["plkb://layers/agent:../x", "plkb://rules/none", "plkb://rules/a b", "file:///none"]:
            with pytest.raises(MCPError) as caught:
                await client.read_resource(missing)
            assert caught.value.code == (-32002 if mode == "legacy" else -32602)


@both_eras
@pytest.mark.parametrize("uri", ["plkb://schema", "plkb://layers/agent:bob"])
async def test_another_clients_write_reaches_a_subscriber(env, plkb, mode, uri):
    async with following(env, mode, uri) as (_, hear):
        plkb("--agent", "bob", "assert", "news(1)")
        await hear("ResourceUpdated")
        await hear("ResourceListChanged")


@both_eras
async def test_a_saved_rule_base_reaches_a_subscriber(env, plkb, mode):
    async with following(env, mode, "plkb://rules/family") as (_, hear):
        plkb("call", "save_rule_base", json.dumps({"name": "family", "content": "kin(a, b)."}))
        await hear("ResourceUpdated")


@both_eras
async def test_a_newly_published_tool_is_announced(env, mode):
    async with following(env, mode, "plkb://guide") as (client, hear):
        content = 'mcp_tool(answer, "The answer", X = 42, [out(value, X)]).'
        await client.call_tool("prolog_write_file", {"path": "core.pl", "content": content})
        await hear("ToolListChanged")
        assert "answer" in [tool.name for tool in (await client.list_tools()).tools]
