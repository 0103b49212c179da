// Facts: one predicate as a table, with who wrote each row.

/** @import { Page } from "../page.js" */
/** @import { Origin, Predicate, Step } from "../replies.js" */
/** @import { Params } from "../route.js" */
import { Failure } from "../api.js";
import { changeButton } from "../confirm.js";
import { disputes } from "../disputes.js";
import { openGoal } from "../editor.js";
import { h } from "../dom.js";
import {
  card,
  cell,
  columnNames,
  count,
  empty,
  failure,
  heading,
  pager,
  place,
  table,
  warnings,
  writer,
  written,
} from "../parts.js";
import { code, compound, hasVariable, isNumber, nameAndArity, outline, quote } from "../prolog.js";
import { changed, go, link, whole } from "../route.js";

const PAGE_SIZE = 50;
/** A sort or a filter may read every row, which can take longer than a query is given. */
const SCAN_TIMEOUT_MS = 30_000;

/** @param {Page} page */
export function facts(page) {
  /** What has been typed into the filters, which outlasts a redraw. */
  const typed = { ...page.params };
  const chosen = async () => {
    const { predicates } = await page.schema();
    const { predicate: name } = page.params;
    return name ? predicates.find((it) => it.name === name) : (predicates.find((it) => it.facts) ?? predicates[0]);
  };
  const names = async () => ({
    names: (await page.schema()).predicates.map((it) => it.name),
    predicate: await chosen(),
  });
  const open = async () => {
    const name = (await chosen())?.name;
    return (await page.schema()).disputes.filter((dispute) => dispute.predicate === name);
  };
  return [
    page.live(names, ({ names, predicate }) => head(page.params, names, predicate)),
    page.live(open, (found) => disputes(page, found)),
    page.live(
      async () => rulesOf(page, await chosen()),
      (rules) => rules.length > 0 && drawRules(page, rules),
    ),
    page.live(
      async () => rowsOf(page, await chosen()),
      (loaded) => loaded && drawRows(page, typed, loaded),
    ),
  ];
}

/**
 * @param {Params} params
 * @param {string[]} names
 * @param {Predicate | undefined} predicate
 */
function head(params, names, predicate) {
  if (names.length === 0) {
    const advice = "Store a fact, or import a table:";
    return [
      heading("Facts"),
      empty(
        "There are no facts yet",
        advice,
        "plkb assert 'owns(ann, billing)'",
        "plkb import people.csv --predicate person",
      ),
    ];
  }
  const change = (/** @type {{target: HTMLSelectElement}} */ event) =>
    go(link("facts", { predicate: event.target.value }));
  const options = names.map((name) => h("option", { value: name, selected: name === predicate?.name }, name));
  const select = h(
    "select",
    { id: "predicate", class: "code", "aria-label": "Predicate", change },
    !predicate && h("option"),
    options,
  );
  if (!predicate)
    return [
      heading("Facts", select),
      empty(`Nothing is stored for ${params.predicate}`, "Choose another predicate above."),
    ];
  const goal = openGoal(predicate);
  const links = h(
    "div",
    { class: "beside" },
    h("a", { class: "button", href: link("query", { goal }) }, "Query"),
    h("a", { class: "button", href: link("history", { pattern: goal }) }, "History"),
  );
  return [heading("Facts", select, links), predicate.doc && h("p", { class: "doc" }, predicate.doc)];
}

/**
 * @param {Page} page
 * @param {Predicate | undefined} predicate
 */
async function rulesOf(page, predicate) {
  if (!predicate?.rules) return [];
  const [name, arity] = nameAndArity(predicate.name);
  const pattern = `${compound(name, Array(arity).fill("_"))} :- _`;
  return (await page.call("prolog_list_facts", { pattern, details: true, limit: predicate.rules })).details ?? [];
}

/**
 * @param {Page} page
 * @param {(Origin & {clause: string})[]} rules
 */
function drawRules(page, rules) {
  const items = rules.map((rule, index) =>
    h(
      "li",
      {},
      h("div", {}, code(rule.clause)),
      place(rule),
      writer(rule),
      written(rule),
      retractButton(page, rule.clause, rule, `rule-${index}`),
    ),
  );
  return card("Rules", count(rules.length), h("ul", { class: "items" }, items));
}

/**
 * The goal for a predicate's rows, filtered and sorted as the address says.
 * @param {Predicate} predicate
 * @param {Params} params
 */
function rowsGoal(predicate, params) {
  const [name, arity] = nameAndArity(predicate.name);
  const variables = Array.from({ length: arity }, (_, index) => `C${index + 1}`);
  const goals = [compound(name, variables)];
  variables.forEach((variable, index) => {
    const filter = params[`f${index + 1}`] ?? "";
    if (filter.startsWith("=")) {
      // Bound before the call, so that an index finds the rows.
      const text = filter.slice(1).trim();
      const string = `"${text.replace(/["\\]/g, "\\$&")}"`;
      goals.unshift(`member(${variable}, [${[quote(text), string, ...(isNumber(text) ? [text] : [])]}])`);
    } else if (filter) {
      const text = `_Text${index}`;
      goals.push(
        `(atomic(${variable}) -> ${text} = ${variable} ; term_to_atom(${variable}, ${text}))`,
        `sub_atom_icasechk(${text}, _, ${quote(filter.toLowerCase())})`,
      );
    }
  });
  const key = variables[whole(params.sort) - 1];
  const goal = key
    ? `order_by([${params.order === "desc" ? "desc" : "asc"}(${key})], (${goals.join(", ")}))`
    : goals.join(", ");
  // The first mention of each variable fixes the order of the columns.
  return `_ = [${variables}], ${goal}`;
}

/**
 * @param {Page} page
 * @param {Predicate | undefined} predicate
 */
async function rowsOf(page, predicate) {
  if (!predicate) return null;
  const { params } = page;
  const given = { goal: rowsGoal(predicate, params), limit: PAGE_SIZE, offset: whole(params.offset) };
  const mayScan = Object.keys(params).some((name) => /^(sort|f\d+)$/.test(name));
  const answer = await page.call("rows", { ...given, timeout_ms: mayScan ? SCAN_TIMEOUT_MS : 0 });
  const clauses = answer.rows.map((row) => compound(nameAndArity(predicate.name)[0], row.values));
  return { predicate, answer, clauses, origins: predicate.facts ? await originsOf(page, clauses) : [] };
}

/**
 * Where each of these facts is stored. One proof of them all says so, at a cost that depends only on their number.
 * @param {Page} page
 * @param {string[]} clauses
 * @returns {Promise<(Origin | "rule" | null)[]>}
 */
async function originsOf(page, clauses) {
  if (clauses.length === 0) return [];
  try {
    const { holds, steps } = await page.call("explain", { goal: clauses.join(", "), max_depth: 1 });
    const own = steps.filter((step) => step.depth === (clauses.length > 1 ? 1 : 0));
    return holds && own.length === clauses.length ? own.map((step, index) => ownOrigin(step, clauses[index])) : [];
  } catch (thrown) {
    if (!(thrown instanceof Failure) || thrown.fault.error !== "input_too_large") throw thrown;
    if (clauses.length === 1) return [null];
    const half = clauses.length >> 1;
    const parts = [await originsOf(page, clauses.slice(0, half)), await originsOf(page, clauses.slice(half))];
    return clauses.map((_, index) => (index < half ? parts[0][index] : parts[1][index - half]) ?? null);
  }
}

/**
 * Nothing for another fact that matches this one through a variable.
 * @param {Step} step
 * @param {string} clause
 */
function ownOrigin({ by, source }, clause) {
  if (by === "rule") return by;
  const stored = source?.layer.startsWith("source:") ? "" : (source?.text ?? "");
  const isOther = [stored, clause].some(hasVariable) && outline(stored) !== outline(clause);
  return by === "fact" && !isOther ? source : null;
}

/**
 * Only these two kinds of layer take a retract. The others are files that a person edits.
 * @param {Page} page
 * @param {string} term
 * @param {Origin} origin
 * @param {string} id
 */
function retractButton(page, term, { layer }, id) {
  const action = { id: `retract-${id}`, label: "Retract", title: "Retract this clause?" };
  return /^(agent|session):/.test(layer) && changeButton(page, { ...action, change: { retract: { term } } });
}

/**
 * @param {Page} page
 * @param {Params} typed
 * @param {NonNullable<Awaited<ReturnType<typeof rowsOf>>>} loaded
 */
function drawRows(page, typed, { predicate, answer, clauses, origins }) {
  const { params } = page;
  const names =
    columnNames(predicate) ??
    Array.from({ length: nameAndArity(predicate.name)[1] }, (_, index) => `Argument ${index + 1}`);
  const isFiltered = names.some((_, index) => params[`f${index + 1}`]);
  const rows = answer.rows.map(({ values }, index) => {
    const [found, clause] = [predicate.facts ? origins[index] : "rule", clauses[index]];
    const origin = typeof found === "string" ? null : found;
    const why = h("a", { id: `why-${clause}`, class: "button quiet", href: link("proof", { goal: clause }) }, "Why");
    return h(
      "tr",
      {},
      values.map(cell),
      h(
        "td",
        { class: "fit" },
        origin
          ? [writer(origin), " ", origin.layer.startsWith("source:") && h("span", { class: "optional" }, place(origin))]
          : found === "rule" && h("span", { class: "muted" }, "by rule"),
      ),
      h("td", { class: "fit" }, origin && written(origin)),
      h("td", { class: "actions" }, why, origin && retractButton(page, clause, origin, clause)),
    );
  });
  const heads = [
    h(
      "tr",
      {},
      names.map((name, index) => sortHead(params, name, index + 1)),
      h("th", {}, "Written by"),
      h("th", {}, "When"),
      h("td"),
    ),
    h(
      "tr",
      { class: "filters" },
      names.map((name, index) => filterCell(typed, name, index + 1)),
      h("td", { colspan: 3 }),
    ),
  ];
  const offset = whole(params.offset);
  const total = isFiltered || predicate.rules || predicate.layers.length > 1 ? undefined : predicate.facts;
  const advice = isFiltered
    ? "Change a filter. It finds text anywhere in a value, and =text finds exactly that value."
    : offset
      ? "Go back a page."
      : "No fact is stored for it, and no rule gives it an answer.";
  return [
    answer.stopped_by && failure(answer.stopped_by),
    warnings(answer.warnings),
    h(
      "section",
      { class: "card", "aria-label": "Rows" },
      table(heads, rows),
      rows.length === 0 && !answer.stopped_by && empty("No rows", advice),
      pager({ offset, shown: rows.length, size: PAGE_SIZE, hasMore: !answer.exhausted, total }),
    ),
  ];
}

/**
 * @param {Params} params
 * @param {string} name
 * @param {number} column
 */
function sortHead(params, name, column) {
  const state = whole(params.sort) !== column ? "none" : params.order === "desc" ? "descending" : "ascending";
  const next = {
    none: { sort: column, order: "" },
    ascending: { sort: column, order: "desc" },
    descending: { sort: "", order: "" },
  }[state];
  return h("th", { "aria-sort": state }, h("a", { id: `sort-${column}`, href: changed({ ...next, offset: 0 }) }, name));
}

/**
 * @param {Params} typed
 * @param {string} name
 * @param {number} column
 */
function filterCell(typed, name, column) {
  const id = `f${column}`;
  const keydown = (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && go(changed({ ...typed, offset: 0 }));
  const input = h("input", {
    id,
    value: typed[id],
    "aria-label": `Filter ${name}`,
    placeholder: "Filter",
    title: "Text to find, or =text for exactly that value",
    autocomplete: "off",
    "data-start": column === 1,
    keydown,
  });
  input.addEventListener("input", () => (typed[id] = input.value));
  return h("td", {}, input);
}
