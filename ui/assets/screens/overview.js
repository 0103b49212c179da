// Overview: what is wrong, then what is there.

/** @import { Page } from "../page.js" */
/** @import { Calls, Finding, Predicate, Schema, Source } from "../replies.js" */
import { Failure } from "../api.js";
import { disputes } from "../disputes.js";
import { h } from "../dom.js";
import { graph } from "../graph.js";
import {
  author,
  card,
  columnHeads,
  count,
  empty,
  failure,
  form,
  heading,
  pager,
  place,
  predicateLink,
  table,
  warnings,
} from "../parts.js";
import { code, compound } from "../prolog.js";
import { changed, link, whole } from "../route.js";

const PAGE_SIZE = 50;
const SHOWN_PROBLEMS = 8;
const SHOWN_AUTHORS = 4;
/** A check reads every file again while writers wait, so above this size it runs only when asked for or needed. */
const CHECKED_FACTS = 50_000;

/** @param {Page} page */
export function overview(page) {
  const schema = async () => ({ ...(await page.schema()), revision: 0 });
  const find = h("input", {
    id: "find",
    name: "find",
    value: page.params.find,
    "aria-label": "Find a predicate",
    placeholder: "Find a predicate",
    "data-start": true,
  });
  return [
    heading("Overview", h("span", { class: "place" }, page.about.directory), form("beside", find)),
    page.live(() => faults(page), drawFaults),
    page.live(() => violations(page), drawViolations),
    page.live(
      async () => (await page.schema()).disputes,
      (open) => disputes(page, open),
    ),
    page.live(schema, (loaded) => contents(page, loaded)),
  ];
}

/** @param {Schema} schema */
function factCount(schema) {
  return schema.predicates.reduce((sum, predicate) => sum + predicate.facts, 0);
}

/** @param {Page} page */
async function faults(page) {
  const schema = await page.schema();
  if (!schema.namespaces.includes(page.namespace)) return { findings: [], warnings: [] };
  const hasSigns = schema.warnings?.length || schema.undefined.length || schema.sources.some((it) => it.faults);
  if (!hasSigns && !page.params.check && factCount(schema) > CHECKED_FACTS) return null;
  const { findings, warnings } = await page.call("check");
  // Broken integrity rules are among the violations.
  return { findings: findings.filter(({ code }) => code !== "constraint_violation"), warnings };
}

/** @param {Calls["check"] | null} checked */
function drawFaults(checked) {
  if (!checked) {
    const ask = h("a", { href: changed({ check: "all" }) }, "Check every file and rule");
    return h("p", { class: "muted" }, "No faults are known. ", ask, ", which takes a while at this size.");
  }
  const item = (/** @type {Finding} */ finding) =>
    h(
      "li",
      {},
      h("div", {}, h("p", {}, finding.detail), finding.hint && h("p", { class: "muted" }, finding.hint)),
      place(finding),
      h("span", { class: "tag bad" }, finding.code),
    );
  const { findings } = checked;
  return [
    findings.length > 0 && problems("Faults", count(findings.length), findings.map(item)),
    warnings(checked.warnings),
  ];
}

/** @param {Page} page */
async function violations(page) {
  const { predicates } = await page.schema();
  const rules = ["violation", "never"].filter((rule) => predicates.some(({ name }) => name === `${rule}/1`));
  if (rules.length === 0) return { rules, violations: [], total: 0 };
  try {
    const { violations, total } = await page.call("prolog_audit", { limit: PAGE_SIZE });
    return { rules, violations, total };
  } catch (thrown) {
    if (!(thrown instanceof Failure)) throw thrown;
    return thrown.fault;
  }
}

/** @param {Awaited<ReturnType<typeof violations>>} audit */
function drawViolations(audit) {
  if ("error" in audit) return card("Violations", "cannot be told", failure(audit));
  const items = audit.violations.map(({ what, places }) => {
    const why = h(
      "a",
      {
        class: "button quiet",
        href: link("proof", { goal: audit.rules.map((rule) => compound(rule, [what])).join(" ; ") }),
      },
      "Why",
    );
    return h("li", {}, h("div", {}, code(what)), places.slice(0, 1).map(place), why);
  });
  const remark = items.length < audit.total ? `the first ${items.length} of ${count(audit.total)}` : count(audit.total);
  return items.length > 0 && problems("Violations", remark, items);
}

/**
 * @param {string} title
 * @param {string} remark
 * @param {HTMLElement[]} items
 */
function problems(title, remark, items) {
  const rest = items.slice(SHOWN_PROBLEMS);
  const more =
    rest.length > 0 && h("details", {}, h("summary", {}, `${rest.length} more`), h("ul", { class: "items" }, rest));
  const section = card(title, remark, h("ul", { class: "items" }, items.slice(0, SHOWN_PROBLEMS)), more);
  section.classList.add("bad");
  return section;
}

/**
 * @param {Page} page
 * @param {Schema} schema
 */
function contents({ params }, schema) {
  if (schema.predicates.length + schema.sources.length === 0) {
    return empty(
      "Nothing is stored here yet",
      "What you and your agents store shows up here as it is written. Try one of these:",
      "plkb assert 'owns(ann, billing)'",
      "plkb source add imports 'src/**' --format imports",
    );
  }
  const wanted = (params.find ?? "").toLowerCase();
  const found = schema.predicates.filter(({ name, doc }) => `${name} ${doc}`.toLowerCase().includes(wanted));
  const offset = whole(params.offset);
  const shown = found.slice(offset, offset + PAGE_SIZE);
  const rules = schema.predicates.reduce((sum, predicate) => sum + predicate.rules, 0);
  const sizes = [count(schema.predicates.length, "predicate"), count(factCount(schema), "fact"), count(rules, "rule")];
  const hasMore = offset + PAGE_SIZE < found.length;
  return [
    card(
      "Predicates",
      sizes.join(" · "),
      shown.length
        ? table(columnHeads("Name", "#Facts", "#Rules", "Comment", "Written by"), shown.map(predicateRow))
        : empty("No predicate matches", "Try fewer letters."),
      (offset > 0 || hasMore) && pager({ offset, shown: shown.length, size: PAGE_SIZE, hasMore, total: found.length }),
    ),
    schema.uses.length > 0 &&
      card("Which rules use which", "an arrow points to what a rule calls", ruleGraph(schema, params)),
    schema.sources.length > 0 &&
      card(
        "Sources",
        "files that are kept as facts",
        table(columnHeads("Predicate", "Pattern", "#Files", "#Facts", "State"), schema.sources.map(sourceRow)),
      ),
  ];
}

/** @param {Predicate} predicate */
function predicateRow({ name, facts, rules, doc, example, layers }) {
  const others = layers.slice(SHOWN_AUTHORS);
  return h(
    "tr",
    {},
    h("td", {}, predicateLink(name, { id: `predicate-${name}` })),
    h("td", { class: "number" }, facts ? count(facts) : ""),
    h("td", { class: "number" }, rules ? count(rules) : ""),
    h("td", { class: "wide" }, doc || h("code", { class: "example", title: example }, example)),
    h(
      "td",
      {},
      h(
        "div",
        { class: "tags" },
        layers.slice(0, SHOWN_AUTHORS).map(author),
        others.length > 0 && h("span", { class: "muted", title: others.join(", ") }, `+${others.length}`),
      ),
    ),
  );
}

/** @param {Source} source */
function sourceRow({ name, predicate, pattern, root, files, facts, faults }) {
  const [style, state] = faults
    ? ["bad", count(faults, "fault")]
    : files
      ? ["good", "up to date"]
      : ["warn", "no files"];
  return h(
    "tr",
    {},
    h("td", {}, predicate ? predicateLink(predicate) : name),
    h("td", { class: "wide" }, h("code", {}, pattern), " ", h("span", { class: "muted" }, `in ${root}`)),
    h("td", { class: "number" }, count(files)),
    h("td", { class: "number" }, count(facts)),
    h("td", {}, h("span", { class: `tag ${style}` }, state)),
  );
}

/**
 * @param {Schema} schema
 * @param {Page["params"]} params
 */
function ruleGraph(schema, params) {
  const known = new Map(schema.predicates.map((predicate) => [predicate.name, predicate]));
  const edges = schema.uses.filter(([, to]) => known.has(to) || schema.undefined.includes(to));
  if (edges.length === 0) return h("p", { class: "muted padded" }, "The rules call only built-in predicates.");
  return graph(
    edges.map(([from, to]) => ({ from, to })),
    params,
    {
      label: (name) => name,
      href: (name) => link("facts", { predicate: name }),
      style: (name) => (known.has(name) ? (known.get(name)?.rules ? "rule" : "") : "missing"),
      cycle: "recursion",
    },
  );
}
