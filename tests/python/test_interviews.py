"""Interviews and published tools, with the MCP SDK for Python as the host, in both protocol eras."""

import json

import anyio
import pexpect
import pytest
from conftest import PATIENCE, PROJECT
from mcp.types import ElicitResult
from test_mcp_sdk import both_eras, following, host

BIRDS = str(PROJECT / "examples/birds.pl")
MENUS = {
    "shape is its bill": "bill",
    "most of its bill": "bill colour",
    "most of its head": "head",
    "most of its plumage": "plumage",
    "its cap": "cap",
    "its wings": "wings",
}
# What someone who looks at the bird would say. All that is not listed is a no.
SEEN = {
    "mute_swan": "bill=flat; bill colour=orange; swim; very long neck",
    "whooper_swan": "bill=flat; bill colour=yellow; swim; very long neck",
    "mallard": "bill=flat; swim; head=green",
    "tufted_duck": "bill=flat; swim; head=black",
    "wigeon": "bill=flat; swim; head=chestnut",
    "barn_owl": "bill=hooked; flat, round face; heart-shaped; hover",
    "long_eared_owl": "bill=hooked; flat, round face; ear tufts",
    "tawny_owl": "bill=hooked; flat, round face",
    "kestrel": "bill=hooked; wings=pointed; hover",
    "peregrine": "bill=hooked; wings=pointed; fast flights; white cheeks",
    "red_kite": "bill=hooked; wings=broad; forked tail",
    "buzzard": "bill=hooked; wings=broad",
    "grey_heron": "bill=dagger; long legs; very long neck; plumage=grey",
    "little_egret": "bill=dagger; long legs; very long neck; plumage=white",
    "bittern": "bill=dagger; long legs; plumage=brown",
    "kingfisher": "bill=dagger; plumage=blue",
    "green_woodpecker": "bill=chisel; climb; plumage=green",
    "black_woodpecker": "bill=chisel; climb; plumage=black",
    "great_spotted_woodpecker": "bill=chisel; climb; plumage=pied; white cheeks",
    "goldfinch": "bill=conical; red face; white cheeks",
    "bullfinch": "bill=conical; pink breast; white rump",
    "greenfinch": "bill=conical; plumage=green",
    "barn_swallow": "bill=thin; fast flights; red face; forked tail",
    "house_martin": "bill=thin; fast flights; white rump; forked tail",
    "blue_tit": "bill=thin; white cheeks; cap=blue; yellow belly",
    "great_tit": "bill=thin; white cheeks; cap=black; yellow belly",
}
pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:resources/subscribe")]


class Watcher:
    """Answers truthfully, unless `meddle` gives another result for the Nth question."""

    def __init__(self, species, meddle=lambda number: None):
        self.species, self.meddle, self.asked = species, meddle, []

    async def answer(self, _context, form):
        self.asked.append(form.message)
        assert form.requested_schema["required"] == ["answer"]
        return self.meddle(len(self.asked)) or ElicitResult(action="accept", content={"answer": self.truth(form)})

    def truth(self, form):
        traits = SEEN[self.species].split("; ")
        if form.requested_schema["properties"]["answer"]["enum"] == ["yes", "no"]:
            return "yes" if any(trait in form.message for trait in traits) else "no"
        feature = next(feature for cue, feature in MENUS.items() if cue in form.message)
        return dict(trait.split("=") for trait in traits if "=" in trait)[feature]


@pytest.fixture(autouse=True)
def birds(plkb):
    plkb("load", BIRDS, "--as", "core/birds.pl")


async def identify(env, mode, user):
    async with host(env, mode, elicitation_callback=user.answer) as client:
        return (await client.call_tool("identify_bird", {})).structured_content


@both_eras
async def test_a_truthful_user_gets_each_species_and_no_question_twice(env, plkb, mode):
    assert len(SEEN) == plkb("list", "--functor", "bird").count("bird(")
    user = Watcher(None)
    async with host(env, mode, elicitation_callback=user.answer) as client:
        for species in SEEN:
            user.species, user.asked = species, []
            reply = (await client.call_tool("identify_bird", {})).structured_content
            assert reply["solutions"] == [{"bird": species}]
            assert len(set(user.asked)) == len(user.asked) == len(reply["answers"])
            assert reply["proof"].startswith(f"bird({species})")


@both_eras
@pytest.mark.parametrize("action", ["decline", "cancel"])
async def test_a_user_who_stops_keeps_the_answers_so_far(env, mode, action):
    user = Watcher("mallard", lambda number: ElicitResult(action=action) if number == 2 else None)
    reply = await identify(env, mode, user)
    assert (reply["status"], [each["answer"] for each in reply["answers"]]) == ("stopped", ["flat"])


@both_eras
async def test_an_answer_outside_the_choices_is_asked_again(env, mode):
    wrong = ElicitResult(action="accept", content={"answer": "spoon"})
    user = Watcher("mallard", lambda number: wrong if number == 1 else None)
    assert (await identify(env, mode, user))["solutions"] == [{"bird": "mallard"}]
    assert user.asked[0] == user.asked[1] != user.asked[2]


@both_eras
async def test_an_interview_outlives_the_daemon(env, plkb, mode):
    def restart(number):
        if number == 3:
            plkb("stop")

    user = Watcher("tawny_owl", restart)
    assert (await identify(env, mode, user))["solutions"] == [{"bird": "tawny_owl"}]
    assert len(set(user.asked)) == len(user.asked) > 3


@both_eras
async def test_a_hundred_open_interviews_hold_no_worker(env, plkb, mode):
    waiting, all_waiting, release = [], anyio.Event(), anyio.Event()

    async def think(_context, form):
        waiting.append(form)
        if len(waiting) == 100:
            all_waiting.set()
        await release.wait()
        return ElicitResult(action="cancel")

    async with host(env, mode, elicitation_callback=think) as client, anyio.create_task_group() as tasks:
        for _ in range(100):
            tasks.start_soon(client.call_tool, "identify_bird", {})
        with anyio.fail_after(PATIENCE):
            await all_waiting.wait()
        assert json.loads(plkb("status", "--json"))["busy_workers"] == 0
        assert plkb("query", "askable(swims, _)") == "true\n"
        release.set()


@both_eras
async def test_a_hand_edit_of_core_changes_the_hosts_tools(env, tmp_path, mode):
    async with following(env, mode, "plkb://schema") as (client, hear):
        assert "hello" not in [tool.name for tool in (await client.list_tools()).tools]
        core = tmp_path / ".local/share/plkb/core.pl"
        core.write_text('mcp_tool(hello, "Greets.", X = hi, [out(greeting, X)]).\n')
        await hear("ToolListChanged")
        assert "hello" in [tool.name for tool in (await client.list_tools()).tools]
        assert (await client.call_tool("hello", {})).structured_content["solutions"] == [{"greeting": "hi"}]


def test_a_terminal_asks_again_and_takes_short_forms(env):
    terminal = pexpect.spawn("plkb", ["interview", "bird(B)"], env=env, encoding="utf-8", timeout=PATIENCE)
    for cue, typed in [("bill?", "spoon"), ("bill?", "dag"), ("long legs?", "n"), ("plumage?", "Blue")]:
        terminal.expect_exact(cue)
        terminal.sendline(typed)
    terminal.expect_exact("kingfisher")
    terminal.expect(pexpect.EOF)
