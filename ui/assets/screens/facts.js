// Facts: one predicate as a table, with who wrote each row.

/** @import { Page } from "../page.js" */
/** @import { Origin, Predicate } from "../replies.js" */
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
import { code, compound, hasVariable, isNumber, nameAndArity, outline, patternOf, quote, tokens } from "../prolog.js";
import { changed, go, link, whole } from "../route.js";

const PAGE_SIZE = 50;
/** A sort or a filter may read every row, which can take longer than a query is given. */
const SCAN_TIMEOUT_MS = 30_000;
/** The origin of a row that is not stored. */
const DERIVED = /** @type {const} */ ("derived");
/** The errors of a row that cannot go back to the daemon as a pattern. */
const UNLISTABLE = ["input_too_large", "syntax_error"];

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
 * @param {boolean} onlyStored Whether to leave the rules out.
 */
function rowsGoal(predicate, params, onlyStored) {
  const [name, arity] = nameAndArity(predicate.name);
  const variables = Array.from({ length: arity }, (_, index) => `C${index + 1}`);
  const head = compound(name, variables);
  const goals = [onlyStored ? `clause(${head}, true)` : head];
  variables.forEach((variable, index) => {
    const filter = params[`f${index + 1}`] ?? "";
    if (filter.startsWith("=")) {
      // Bound before the call, so that an index finds the rows.
      const text = filter.slice(1).trim();
      const string = `"${text.replace(/["\\]/g, "\\$&")}"`;
      const values = `[${[quote(text), string, ...(isNumber(text) ? [text] : [])]}]`;
      const read = `catch(term_to_atom(${variable}, ${quote(text)}), error(_, _), fail), ground(${variable})`;
      goals.unshift(`(member(${variable}, ${values}) ; ${read}, \\+ memberchk(${variable}, ${values}))`);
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
  const mayScan = Object.keys(params).some((name) => /^(sort|f\d+)$/.test(name));
  const given = { limit: PAGE_SIZE, offset: whole(params.offset), timeout_ms: mayScan ? SCAN_TIMEOUT_MS : 0 };
  const ask = (/** @type {boolean} */ onlyStored) =>
    page.call("rows", { ...given, goal: rowsGoal(predicate, params, onlyStored) });
  const first = await ask(Boolean(params.stored));
  // A rule that fails must not hide the facts beside it.
  const ruleFault = !params.stored && predicate.facts && predicate.rules ? first.stopped_by : null;
  const answer = ruleFault ? await ask(true) : first;
  const clauses = answer.rows.map((row) => clauseOf(predicate, row.values));
  const origins = await Promise.all(clauses.map((clause) => (predicate.facts ? originOf(page, clause) : DERIVED)));
  return { predicate, answer, ruleFault, clauses, origins };
}

/**
 * A row as a fact. An unbound value is `_` in its own column, and has that column's name in the others.
 * @param {Predicate} predicate
 * @param {string[]} values
 */
function clauseOf(predicate, values) {
  const isShared = (/** @type {string} */ name) => values.some((it) => tokens(it).some(({ text }) => text === name));
  const named = values.map((value, index) => (value === "_" && isShared(`C${index + 1}`) ? `C${index + 1}` : value));
  return compound(nameAndArity(predicate.name)[0], named);
}

/**
 * Where a fact is stored, or null if that cannot be told. An index finds it, however large its predicate is.
 * @param {Page} page
 * @param {string} clause
 * @returns {Promise<Origin | typeof DERIVED | null>}
 */
async function originOf(page, clause) {
  try {
    const given = { pattern: patternOf(clause), details: true, limit: PAGE_SIZE };
    const { details = [], truncated } = await page.call("prolog_list_facts", given);
    // With variables, the listing has its instances too.
    const copies = hasVariable(clause) ? details.filter((it) => outline(it.clause) === outline(clause)) : details;
    return copies.find((it) => !it.disputed) ?? (truncated ? null : DERIVED);
  } catch (thrown) {
    if (thrown instanceof Failure && UNLISTABLE.includes(thrown.fault.error)) return null;
    throw thrown;
  }
}

/**
 * Only these two kinds of layer take a retract. The others are files that a person edits.
 * @param {Page} page
 * @param {string} clause
 * @param {Origin} origin
 * @param {string} id
 */
function retractButton(page, clause, { layer }, id) {
  const action = { id: `retract-${id}`, label: "Retract", title: "Retract this clause?", clause };
  const change = { retract: { term: patternOf(clause) } };
  return /^(agent|session):/.test(layer) && changeButton(page, { ...action, change });
}

/**
 * @param {Page} page
 * @param {Params} typed
 * @param {NonNullable<Awaited<ReturnType<typeof rowsOf>>>} loaded
 */
function drawRows(page, typed, { predicate, answer, ruleFault, clauses, origins }) {
  const { params } = page;
  const names =
    columnNames(predicate) ??
    Array.from({ length: nameAndArity(predicate.name)[1] }, (_, index) => `Argument ${index + 1}`);
  const isFiltered = names.some((_, index) => params[`f${index + 1}`]);
  // With =text, a row may also be an instance of a fact that has variables.
  const isBound = names.some((_, index) => params[`f${index + 1}`]?.startsWith("="));
  const derivation = predicate.rules && !(predicate.facts && isBound) ? "by rule" : "derived";
  const rows = answer.rows.map(({ values }, index) => {
    const [found, clause] = [origins[index], clauses[index]];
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
          : found === DERIVED && h("span", { class: "muted" }, derivation),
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
  const restart = offset > 0 && h("a", { href: changed({ stored: 1, offset: 0 }) }, "Start at the first.");
  return [
    ruleFault && failure(ruleFault),
    (ruleFault || params.stored) && h("p", { class: "notice warn" }, "Only the stored facts are listed. ", restart),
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
