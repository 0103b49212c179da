"""Every screen of `plkb ui`, in headless Chromium, on a real daemon."""

import itertools
import json
import random
import re
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import networkx
import pytest
from chromium import launch, settle
from playwright.sync_api import expect, sync_playwright

SCREENS = ["overview", "facts", "query", "proof", "history", "memory"]
POLICY = """\
% may(User, Action) says who may do what.
may(User, deploy) :-
    role(User, dev),   % not the on-call team
    \\+ banned(User).

banned(eve).
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


class Ui:
    def __init__(self, page, serve):
        self.page, self.serve, self.address = page, serve, None

    def start(self, *flags):
        self.process, self.address = self.serve("--no-open", *flags)

    def open(self, screen, **params):
        if not self.address:
            self.start()
        self.page.goto(f"{self.address}#/{screen}?{urlencode(params)}")
        settle(self.page)
        return self.page.locator("main")

    def click(self, name, within=None):
        area = within or self.page
        area.get_by_role("button", name=name, exact=True).or_(area.get_by_role("link", name=name, exact=True)).click()
        settle(self.page)

    def enter(self, label, text):
        field = self.page.get_by_label(label, exact=True)
        field.fill(text)
        field.press("Enter")
        settle(self.page)

    def section(self, name):
        return self.page.get_by_label(name, exact=True)

    def expect_column(self, number, values):
        expect(self.page.locator(f"tbody td:nth-child({number})")).to_have_text([str(value) for value in values])

    def confirm(self, name):
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_role("button", name=name).click()
        expect(dialog).to_have_count(0)


@pytest.fixture
def ui(browser, serve):
    """Fails the test if a script throws, breaks the security policy, or asks another host for anything."""
    context = browser.new_context()
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
    page.on("request", lambda request: urlsplit(request.url).hostname == "127.0.0.1" or faults.append(request.url))
    yield Ui(page, serve)
    context.close()
    assert faults == []


@pytest.fixture
def core(env, plkb):
    """Writes core.pl as an editor does."""

    def write(text):
        folder = Path(env["HOME"], ".local/share/plkb")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "core.pl").write_text(text)

    return write


@pytest.fixture
def team(core, plkb):
    core(POLICY)
    plkb("--agent", "ann", "assert", "role(ann, dev)", "role(eve, dev)", "--note", "from the staff list")
    plkb("--agent", "bob", "assert", "role(bob, ops)")


def test_each_empty_screen_says_what_to_do(ui):
    advice = ["plkb assert", "plkb import", "between(1, 5, N)", "Type a goal", "plkb assert", "plkb remember"]
    for screen, text in zip(SCREENS, advice, strict=True):
        expect(ui.open(screen).locator(".empty")).to_contain_text(text)
    expect(ui.open("nowhere")).to_contain_text("no such screen")
    expect(ui.open("overview", ns="a/b").get_by_role("alert")).to_contain_text(["namespace"])
    assert ui.page.locator("main [role=alert]").count() == 1
    expect(ui.open("overview", ns="new")).to_contain_text("--namespace new")


def test_the_overview_has_problems_first(ui, team, core, plkb, tmp_path):
    (tmp_path / "hosts.csv").write_text("host,port\nweb,80\n")
    plkb("source", "add", "host", "hosts.csv")
    main = ui.open("overview")
    expect(main.locator("h2")).to_have_text(["Predicates", "Which rules use which", "Sources"])
    expect(main.get_by_role("row", name="role/2").locator("td")).to_contain_text(["role/2", "3", "annbob"])
    expect(main.get_by_role("row", name="may/2")).to_contain_text("says who may do what")
    expect(main.locator(".edge title")).to_have_text(["may/2 → banned/1", "may/2 → role/2"])
    (tmp_path / "hosts.csv").write_text("host,port\nweb,80\ndb,5432\n")
    expect(ui.section("Sources").locator("td")).to_have_text(["host/2", re.compile("hosts"), "1", "2", "up to date"])

    plkb("--agent", "ann", "retract", "role(bob, _)", "--dispute", "he has left")
    plkb("assert", "violation(banned_dev(U)) :- role(U, dev), banned(U)")
    expect(ui.section("Violations")).to_contain_text("banned_dev(eve)")
    expect(ui.section("Disputes")).to_contain_text("he has left")
    ui.click("Why")
    expect(ui.section("It holds")).to_contain_text("banned(eve)")

    ui.open("overview")
    core(POLICY + "broken(.\n")
    (tmp_path / "hosts.csv").write_text('host,port\n"web,80\n')
    expect(ui.section("Faults")).to_contain_text("core.pl:7")
    expect(ui.section("Sources")).to_contain_text("1 fault")
    expect(main.locator("h2")).to_contain_text(["Faults", "Violations", "Disputes", "Predicates"])


def test_facts_are_filtered_sorted_and_paged(ui, plkb, tmp_path):
    (tmp_path / "hosts.csv").write_text("host,port\n" + "".join(f"Zoë-{n},{n}\n" for n in range(120)))
    plkb("--agent", "ann", "import", "hosts.csv", "--predicate", "host")
    main = ui.open("facts")
    expect(main.locator("th")).to_have_text(["host", "port", "Written by", "When"])
    expect(main).to_contain_text("1–50 of 120")
    expect(main.locator("tbody tr").first.locator("td")).to_contain_text(["Zoë-0", "0", "ann", re.compile("now|ago")])
    ui.click("Next")
    ui.expect_column(2, range(50, 100))
    ui.enter("Filter host", "zOË-11")
    ui.expect_column(2, [11, *range(110, 120)])
    ui.click("port")
    ui.click("port")
    ui.page.reload()
    ui.expect_column(2, [*range(119, 109, -1), 11])
    ui.enter("Filter port", "=11")
    ui.expect_column(1, ["Zoë-11"])
    ui.enter("Filter host", "it's \\")
    expect(main).to_contain_text("No rows")


def test_any_value_keeps_its_author_and_can_be_retracted(ui, plkb):
    values = ["'80'", "80", '"80"', "123456789012345678901234567890", "-1.5", "(a, b)", "(a :- b)", "[1, 'X'|y]"]
    values += ["'it''s'", "'a\\nb'", "'\\\\'", "''", "(-)", "'%'", "- 1", "{a}", "f(',')", "'Zoë'", "'|'", "dynamic"]
    plkb("--agent", "ann", "assert", *[f"'odd one'({value}, {n})" for n, value in enumerate(values)])
    main = ui.open("facts")
    expect(main.locator("td.value:first-child").nth(3)).to_have_text(values[3])
    expect(main.locator("tbody .tag")).to_have_text(["ann"] * len(values))
    for n in [0, 6, 10]:
        ui.click("Retract", main.locator("tbody tr").filter(has=ui.page.get_by_role("cell", name=str(n), exact=True)))
        expect(ui.page.locator("dialog del")).to_have_count(1)
        ui.confirm("Retract")
    ui.expect_column(2, [n for n in range(len(values)) if n not in [0, 6, 10]])


def test_a_fact_with_a_variable_lends_its_author_to_no_other(ui, plkb):
    plkb("--agent", "ann", "assert", "likes(_Anyone, tea)")
    plkb("--agent", "bob", "assert", "likes(bob, tea)", "likes(bob, jam)")
    ui.open("facts")
    ui.expect_column(3, ["ann", "bob", "bob"])
    ui.enter("Filter Argument 1", "=eve")
    ui.expect_column(3, ["derived", "derived"])  # As an atom, and as a string.


def test_a_stored_fact_keeps_its_author_beside_a_rule(ui, plkb):
    plkb("--agent", "al", "assert", "admin(X) :- owner(_, X)", "owner(db, cy)", "big(X) :- X > 3")
    plkb("--agent", "ann", "assert", "admin(ann)", "owner(web, ann)", *[f"big({n})" for n in range(60)])
    main = ui.open("facts", predicate="admin/1", sort=1)
    expect(main.get_by_role("row", name="cy")).to_contain_text("by rule")
    expect(main.locator("tbody tr").first.locator(".tag")).to_have_text("ann")
    expect(main.locator("tbody tr").first.get_by_role("button", name="Retract")).to_be_visible()

    ui.open("facts", predicate="big/1")
    expect(main.get_by_role("alert")).to_contain_text("instantiat")
    expect(main).to_contain_text("Only the stored facts")
    ui.expect_column(2, ["ann"] * 50)
    ui.click("Next")
    ui.expect_column(1, range(50, 60))
    ui.click("Start at the first.")
    ui.expect_column(1, range(50))


def test_retracting_a_fact_leaves_a_rule_with_that_head(ui, plkb):
    plkb("--agent", "ann", "assert", "can(ann, ship)")
    plkb("--agent", "bob", "assert", "can(ann, ship) :- flag", "flag")
    main = ui.open("facts", predicate="can/2")
    ui.click("Retract", main.locator("tbody tr").first)
    expect(ui.page.locator("dialog del")).to_have_text(["can(ann, ship)."])
    ui.confirm("Retract")
    ui.expect_column(3, ["by rule"])
    ui.click("Retract", ui.section("Rules"))
    expect(ui.page.locator("dialog del")).to_contain_text(["flag"])


def test_a_retract_that_takes_instances_says_so_first(ui, plkb):
    plkb("--agent", "ann", "assert", "likes(_, tea)", "likes(_Anyone, jam)", "likes(X, X)")
    plkb("--agent", "bob", "assert", "likes(eve, tea)")
    rows, dialog = ui.open("facts").locator("tbody tr"), ui.page.get_by_role("dialog")
    ui.expect_column(3, ["ann", "ann", "ann", "bob"])
    ui.click("Retract", rows.first)
    expect(dialog.locator(".region > *").first).to_contain_text("This also retracts other clauses")
    for number in [1, 2, 3]:
        ui.click("Cancel")
        ui.click("Retract", rows.nth(number))
        expect(dialog.locator("del")).to_have_count(1)
        expect(dialog).not_to_contain_text("other clauses")


def test_an_exact_filter_finds_a_term(ui, plkb):
    plkb("assert", "uses(a, external(typing))", "uses(b, 'external(typing)')", "uses(c, 'X')", "uses(d, 'f(')")
    plkb("assert", "uses(e, os)")
    ui.open("facts")
    for text, found in [("external(typing)", "ba"), ("external(_)", ""), ("X", "c"), ("f(", "d"), ("os", "e")]:
        ui.enter("Filter Argument 2", f"={text}")
        ui.expect_column(1, found)
        expect(ui.page.locator("main [role=alert]")).to_have_count(0)


def test_an_error_without_rows_has_no_next_page(ui, plkb):
    plkb("assert", "big(X) :- X > 3")
    for screen in ["facts", "query"]:
        main = ui.open(screen, goal="big(X)", offset=50)
        expect(main.get_by_role("alert")).to_contain_text("instantiat")
        expect(main.locator(".pager").get_by_text("Next")).to_be_disabled()


def test_a_retract_is_previewed_and_never_does_more_than_was_shown(ui, team, plkb):
    main = ui.open("facts", predicate="role/2")
    row, dialog = main.get_by_role("row", name="ops"), ui.page.get_by_role("dialog")
    ui.click("Retract", row)
    expect(dialog.locator("del")).to_contain_text(["role(bob, ops)"])
    ui.click("Cancel")
    assert plkb("query", "role(bob, R)") == "ops\n"

    ui.click("Retract", row)
    plkb("--agent", "cy", "assert", "role(bob, ops)")
    dialog.get_by_role("textbox").fill("he has left")
    ui.click("Retract", dialog)
    expect(dialog.locator(".tag")).to_have_text(["bob", "cy"])
    assert "ops" in plkb("query", "role(bob, R)")
    ui.confirm("Retract")
    ui.expect_column(1, ["ann", "eve"])
    assert "he has left" in plkb("log")

    ui.open("facts", predicate="may/2")
    expect(main.locator("th")).to_contain_text(["User", "Action"])
    expect(ui.section("Rules")).to_contain_text("core.pl:2")
    ui.expect_column(3, ["by rule"])


def test_a_query_by_keyboard_alone(ui, team, plkb):
    main, keys = ui.open("overview"), ui.page.keyboard
    keys.press("3")
    expect(main.locator("h1")).to_have_text("Query")
    keys.type("/ma")
    expect(main.get_by_role("option")).to_contain_text(["may(User, Action)"])
    keys.press("Tab")
    keys.press("Enter")
    ui.expect_column(1, ["ann"])
    plkb("assert", "role(cy, dev)")
    ui.expect_column(1, ["ann", "cy"])
    for _ in range(10):
        if ui.page.evaluate("document.activeElement.textContent") != "Why":
            keys.press("Tab")
    keys.press("Enter")
    expect(ui.section("It holds").locator(".claim > code").first).to_have_text("may(ann, deploy)")


def test_errors_what_if_and_as_of(ui, team):
    main = ui.open("query", goal="role(Who, dev),\nrole('é😀', ops) banned(Who)")
    expect(main.get_by_role("alert")).to_contain_text("syntax_error")
    marked = main.locator("pre:has(mark)")
    expect(marked).to_have_text("role('é😀', ops) banned(Who)")
    assert marked.evaluate("line => line.firstChild.textContent").strip() == "role('é😀', ops)"

    ui.open("query", goal="may(Who, deploy).")
    main.get_by_text("What if").click()
    ui.enter("Without", "banned(_)")
    ui.enter("Assume", "role(cy, dev)")
    ui.expect_column(1, ["ann", "eve", "cy"])
    ui.click("Why", main.get_by_role("row", name="cy"))
    expect(ui.section("It holds")).to_contain_text("assumed")

    ui.open("query", goal="role(Who, ops) ; repeat, fail", seconds=1)
    expect(main.get_by_role("alert")).to_contain_text(re.compile("timeout.*1,?000"))
    ui.expect_column(1, ["bob"])
    ui.open("query", goal="role(Who, _)", as_of=2)
    ui.expect_column(1, ["ann", "eve"])
    # Binding Who beforehand would make this goal fail.
    ui.open("query", goal="findall(Who, role(Who, dev), All), member(Who, All) % both")
    ui.click("Why", main.locator("tbody tr").last)
    expect(ui.section("It holds")).to_be_visible()


def test_a_proof_folds_and_shows_its_source(ui, team, plkb, tmp_path):
    main = ui.open("proof", goal="may(ann, deploy)")
    expect(main.locator(".claim > code")).to_have_text(["may(ann, deploy)", "role(ann, dev)", "\\+ banned(ann)"])
    expect(main.locator("[data-line='3']")).to_contain_text("% not the on-call team")
    expect(main.locator(".claim").nth(1)).to_contain_text("agents/ann.pl")
    main.locator(".tree summary").press("Enter")
    expect(main.locator(".claim").nth(1)).to_be_hidden()

    plkb("assert", "banned(ann)")
    expect(ui.section("It does not hold")).to_be_visible()
    ui.click("Unfold all")
    expect(main.locator(".claim > code").last).to_have_text("banned(ann)")
    ui.enter("Goal", "may(bob, deploy)")
    expect(ui.section("Near misses")).to_contain_text("role(bob, ops)")

    (tmp_path / "db.py").touch()
    (tmp_path / "page.py").write_text('"""A page."""\nimport db  # for rows\n')
    plkb("source", "add", "imports", "*.py", "--format", "imports")
    ui.enter("Goal", "imports('page.py', What)")
    expect(main.locator("[data-line='2']")).to_have_text("import db  # for rows")


def test_a_graph_marks_exactly_its_cycles(ui):
    for seed in range(5):
        edges = random.Random(seed).sample([(a, b) for a in range(20) for b in range(20)], 26)
        parts = list(networkx.strongly_connected_components(networkx.DiGraph(edges)))
        cyclic = [f"{a} → {b}" for a, b in edges if any({a, b} <= part for part in parts)]
        main = ui.open("query", goal=f"member([From, To], {json.dumps(edges)})", view="graph")
        expect(main.locator(".edge")).to_have_count(len(edges))
        assert sorted(main.locator(".edge.cycle title").all_text_contents()) == sorted(cyclic), f"seed {seed}"
        boxes = main.locator(".node rect").evaluate_all("all => all.map((it) => it.getBoundingClientRect().toJSON())")
        for a, b in itertools.permutations(boxes, 2):
            assert not (a["left"] <= b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"])


def test_a_graph_too_large_to_draw_offers_a_part(ui, core):
    chain = "".join(f"edge({n}, {n + 1}).\n" for n in range(10, 3000))
    core(f"edge(hub, 1). edge(1, 2). edge(2, hub). edge(hub, 10).\n{chain}edge(3000, hub).\n")
    main = ui.open("query", goal="edge(From, To)")
    ui.click("Graph")
    expect(main).to_contain_text("too large to draw")
    ui.click("Only the cycles")
    expect(main.locator(".edge.cycle")).to_have_count(3)
    expect(main).to_contain_text("there may be more edges and cycles")
    ui.click("Back to the whole graph")
    ui.click("Around hub")
    assert sorted(main.locator(".edge title").all_text_contents()) == ["2 → hub", "3000 → hub", "hub → 1", "hub → 10"]


def test_history_is_filtered_and_undone(ui, team, plkb):
    main = ui.open("history")
    expect(main.locator("article h2")).to_have_text(["#3", "#2", "#1"])
    ui.enter("Agent", "ann")
    expect(main.locator("article")).to_contain_text(["from the staff list"])
    ui.click("Undo")
    expect(ui.page.locator("dialog del")).to_contain_text(["role(ann, dev)", "role(eve, dev)"])
    assert plkb("query", "role(Who, dev)") == "ann\neve\n"
    ui.confirm("Undo")
    assert plkb("query", "role(Who, _)") == "bob\n"
    ui.enter("Agent", "")
    expect(ui.section("Revision 4").locator("del")).to_have_count(2)
    ui.click("Undo", ui.section("Revision 2"))
    expect(ui.page.get_by_role("dialog").get_by_role("button", name="Undo")).to_be_disabled()
    ui.click("Cancel")
    ui.enter("Before", "1d")
    expect(main).to_contain_text("No revision matches")

    plkb("assert", *[f"n({n})" for n in range(1500)])
    ui.open("history", since=4)
    expect(main.locator("article summary")).to_have_text(["Over 989 more"])


def test_a_dispute_is_settled_either_way(ui, team, plkb):
    plkb("--agent", "bob", "retract", "role(_, dev)", "--dispute", "they moved to sales")
    ui.open("history")
    disputes = ui.section("Disputes").get_by_role("listitem")
    ui.click("Keep the clause", disputes.filter(has_text="role(ann, dev)"))
    ui.confirm("Keep the clause")
    expect(disputes).to_have_count(1)
    ui.click("Retract the clause")
    ui.confirm("Retract the clause")
    expect(disputes).to_have_count(0)
    assert plkb("query", "role(Who, dev)") == "ann\n"


def test_agreeing_with_a_dispute_takes_only_the_owners_copy(ui, plkb):
    plkb("--agent", "ann", "assert", "port(api, 80)", "flag")
    plkb("--agent", "cy", "assert", "port(api, 80)")
    plkb("--agent", "bob", "retract", "port(api, 80)", "--dispute", "it moved")
    plkb("assert", "port(api, 80)")
    plkb("--agent", "ann", "assert", "port(api, 80) :- flag")
    ui.open("history")
    for button in ["Retract cy's copy", "Retract the clause"]:
        ui.click(button)
        ui.confirm(button)
    expect(ui.section("Disputes")).to_have_count(0)
    details = json.loads(plkb("call", "prolog_list_facts", '{"functor": "port", "details": true}'))["details"]
    assert sorted((it["layer"], "flag" in it["clause"]) for it in details) == [
        ("agent:ann", True),
        ("agent:main", False),
    ]


def test_forget_says_whose_copies_go(ui, plkb):
    for agent in ["ann", "bob"]:
        plkb("--agent", agent, "remember", "Fjord's path is C:\\pay")
        plkb("--agent", agent, "assert", "metric(fjord, days, 30.0)")
    plkb("--agent", "cy", "assert", "metric(fjord, weeks, 4)")
    items, dialog = ui.open("memory").get_by_role("listitem"), ui.page.get_by_role("dialog")
    both = ("2 copies go", ["ann", "bob"])
    for text, (count, owners) in [("path", both), ("days", both), ("weeks", ("1 copy goes", ["cy"]))]:
        ui.click("Forget", items.filter(has_text=text))
        expect(dialog).to_contain_text(count)
        expect(dialog.locator(".tag")).to_have_text(owners)
        ui.confirm("Forget")
    expect(items).to_have_count(0)


def test_memory_is_searched_and_forgotten(ui, plkb):
    plkb("--agent", "ann", "remember", "Fjord pays within 30 days")
    main = ui.open("memory")
    plkb("--agent", "bob", "call", "logic_assert", '{"facts": [{"entity": "Acme", "attribute": "plan", "value": 2}]}')
    items = main.get_by_role("listitem")
    expect(items).to_contain_text(["Acmeplan2bob", "30 daysann"])
    ui.enter("Search memory", "when does Fjord pay?")
    expect(items.locator("time")).to_have_count(1)
    ui.click("Forget")
    expect(ui.page.get_by_role("dialog")).to_contain_text("Fjord pays")
    assert "Fjord" in plkb("recall", "Fjord")
    ui.confirm("Forget")
    expect(main).to_contain_text("Nothing matches")


def test_stored_text_stays_text(ui, core, plkb, tmp_path):
    def markup(kind):
        return f"<img src=x onerror=alert(1)><b id={kind}>&amp;"

    name, file = f"'{markup('name')}'", tmp_path / f"{markup('file')}.csv"
    file.write_text(f"{markup('column')},n\n{markup('cell')},1\n")
    core(f"% {markup('comment')}\nrule(X) :- % {markup('line')}\n {name}(X, _).\nviolation(X) :- rule(X).\n")
    plkb("source", "add", "sheet", "*.csv", "--delimiter", ",")
    facts = [f"{name}('{markup('atom')}', \"{markup('string')}</script>\")", f"old('{markup('disputed')}')"]
    plkb("--agent", "ann", "assert", *facts, "--note", markup("note"))
    plkb("--agent", "bob", "retract", "old(_)", "--dispute", markup("reason"))
    plkb("remember", markup("statement"), "--tag", markup("tag"))
    plkb("call", "logic_assert", json.dumps({"facts": [{"entity": markup("entity"), "tag": "a\u202eb"}]}))
    screens = [
        ("overview", {}, ["name", "comment", "atom", "disputed", "reason"]),
        ("facts", {"predicate": f"{name}/2"}, ["name", "atom", "string"]),
        ("facts", {"predicate": "sheet/2"}, ["column", "cell", "file"]),
        ("facts", {"predicate": markup("address")}, ["address"]),
        ("query", {"goal": f"{name}(X, Y), write('{markup('output')}')"}, ["atom", "string", "output"]),
        ("query", {"goal": f"{name}(X, Y)", "view": "graph"}, ["atom", "string"]),
        ("query", {"goal": f"'{markup('error')}'(X)"}, ["error"]),
        ("proof", {"goal": "rule(X), sheet(Y, _)"}, ["line", "name", "atom", "cell", "file"]),
        ("history", {}, ["note", "atom", "reason", "statement"]),
        ("memory", {}, ["statement", "tag", "entity"]),
    ]
    for screen, params, kinds in screens:
        main = ui.open(screen, **params)
        assert [kind for kind in kinds if markup(kind) not in main.text_content()] == [], screen
        assert main.locator("img, b, script").count() == 0
    assert "\u202e" not in main.text_content()
    ui.click("Forget", main.get_by_role("listitem").last)
    expect(ui.page.get_by_role("dialog")).to_contain_text(markup("statement"))

    core(f"'{markup('fault')}' oops.\nuser(X) :- '{markup('undefined')}'(X).\n")
    expect(ui.open("overview").get_by_label("Faults")).to_contain_text(markup("undefined"))
    assert main.locator("img, b, script").count() == 0


def test_read_only_offers_no_change_and_fits_half_a_laptop(ui, team, plkb):
    plkb("--agent", "bob", "retract", "role(eve, _)", "--dispute", "she has left " + "x" * 200)
    plkb("remember", "Fjord pays within 30 days")
    ui.start("--read-only")
    ui.page.set_viewport_size({"width": 640, "height": 800})
    for screen in SCREENS:
        main = ui.open(screen, goal="may(Who, What)", predicate="role/2")
        expect(main.locator(".region .card").first).to_be_visible()
        expect(main.get_by_role("button", name=re.compile("Retract|Undo|Forget|Keep"))).to_have_count(0)
        assert ui.page.evaluate("document.documentElement.scrollWidth") <= 640, screen


def test_namespace_and_theme(ui, team, plkb):
    plkb("--namespace", "work", "assert", "task(ship)")
    ui.open("facts", predicate="role/2")
    ui.page.get_by_label("Namespace").select_option("work")
    ui.expect_column(1, ["ship"])
    plkb("--namespace", "work", "assert", "task(test)")
    ui.expect_column(1, ["ship", "test"])
    ui.click("Overview")
    ui.expect_column(1, ["task/1"])

    def is_dark():
        colour = ui.page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
        return int(re.findall(r"\d+", colour)[0]) < 128

    assert not is_dark()
    ui.page.emulate_media(color_scheme="dark")
    assert is_dark()
    ui.click("Theme: auto")
    ui.page.reload()
    settle(ui.page)
    assert not is_dark()


def test_the_page_outlasts_the_daemon_and_a_bookmark_outlasts_the_page(ui, team, plkb):
    ui.open("facts", predicate="role/2")
    banner = ui.page.locator(".banner")
    plkb("stop")
    expect(banner).to_contain_text("The daemon is not running")
    ui.expect_column(1, ["ann", "eve", "bob"])
    plkb("assert", "role(cy, dev)")
    ui.expect_column(1, ["ann", "eve", "bob", "cy"])
    expect(banner).to_be_empty()
    plkb("stop")
    ui.click("Start it")
    expect(banner).to_be_empty()

    bookmark = ui.page.url
    ui.process.terminate()
    ui.process.wait()
    expect(banner).to_contain_text("plkb ui has ended")
    ui.start("--port", str(urlsplit(bookmark).port))
    ui.page.reload()
    expect(ui.page.locator("h1")).to_have_text("This address lacks its token")
    ui.open("overview")
    ui.page.goto(bookmark)
    ui.expect_column(1, ["ann", "eve", "bob", "cy"])
