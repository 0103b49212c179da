// Query: a goal's rows, as a table or as a graph.

/** @import { Page } from "../page.js" */
/** @import { Row, Rows } from "../replies.js" */
import { h } from "../dom.js";
import { goalForm, openGoal, placedFailure, question, request } from "../editor.js";
import { graph } from "../graph.js";
import { card, cell, empty, heading, pager, table, warnings } from "../parts.js";
import { asArgument, bare, code, goalOfRow, isPlainConjunction, plain } from "../prolog.js";
import { changed, link, whole } from "../route.js";

const PAGE_SIZE = 50;
/** The rows that are searched for cycles and busy nodes. */
const GRAPH_ROWS = 1000;
const EXAMPLES = 8;

/** @param {Page} page */
export function query(page) {
  const result = page.params.goal
    ? page.live(
        () => ask(page),
        (loaded) => draw(page, loaded),
      )
    : page.live(async () => (await page.schema()).predicates.slice(0, EXAMPLES).map(openGoal), examples);
  return [heading("Query"), goalForm(page, "Run"), result];
}

/** @param {string[]} goals */
function examples(goals) {
  if (goals.length === 0) return empty("Ask a question", "Nothing is stored yet, but you can try between(1, 5, N).");
  const box = empty("Ask a question", "Type a goal and press Enter, or start from one of these:");
  box.append(
    h(
      "div",
      { class: "offers" },
      goals.map((goal) => h("a", { class: "button", href: link("query", { goal }) }, code(goal))),
    ),
  );
  return box;
}

/** @param {Page} page */
async function ask(page) {
  const { params } = page;
  const asked = request(params);
  const size = params.view === "graph" ? { limit: GRAPH_ROWS } : { limit: PAGE_SIZE, offset: whole(params.offset) };
  const [answer, schema] = await Promise.all([page.call("rows", { ...asked, ...size }), page.schema()]);
  const isPlain = isPlainConjunction(
    asked.goal,
    schema.predicates.map((predicate) => predicate.name),
  );
  if (params.view === "graph" && params.around && !answer.exhausted && answer.columns.length > 1) {
    // The rows that were read need not hold all the edges of this node.
    const [from, to] = answer.columns.map((column) => `${column} = ${asArgument(params.around)}`);
    const parts = [`(${from} ; ${to})`, `(${bare(asked.goal)})`];
    const goal = `_ = [${answer.columns}], ${(isPlain ? parts : parts.reverse()).join(", ")}`;
    const near = await page.call("rows", { ...asked, ...size, goal });
    return { answer: { ...near, rows: [...near.rows, ...answer.rows], exhausted: false }, isPlain };
  }
  return { answer, isPlain };
}

/**
 * @param {Page} page
 * @param {{answer: Rows, isPlain: boolean}} loaded
 */
function draw({ params }, { answer, isPlain }) {
  const { columns, rows, stopped_by: fault } = answer;
  const asked = question(params);
  const proofOf = (/** @type {Row} */ row) =>
    link("proof", { ...asked, goal: goalOfRow(asked.goal, isPlain, columns, row.values) });
  const notices = [fault && placedFailure(fault, params), warnings(answer.warnings)];
  const output = answer.output && card("Printed", "", h("pre", { class: "padded" }, answer.output));
  if (rows.length === 0 && !whole(params.offset)) {
    return [
      ...notices,
      !fault && empty("No answers", h("a", { class: "button", href: link("proof", asked) }, "See why not")),
      output,
    ];
  }
  if (columns.length === 0) {
    return [
      ...notices,
      rows.length > 0 && empty("Yes", h("a", { class: "button", href: link("proof", asked) }, "See why")),
      output,
    ];
  }
  const isGraph = params.view === "graph" && columns.length > 1;
  const view = (/** @type {string} */ name, /** @type {string} */ view) =>
    h(
      "a",
      { id: `as-${name}`, href: changed({ view, offset: 0 }), "aria-current": isGraph === Boolean(view) && "true" },
      name,
    );
  const views = columns.length > 1 && h("span", { class: "switch" }, view("Table", ""), view("Graph", "graph"));
  const section = card(
    fault ? "Rows found until then" : "Rows",
    isGraph && `${columns[0]} → ${columns[1]}`,
    isGraph ? asGraph(answer, params, proofOf) : asTable(answer, whole(params.offset), proofOf),
  );
  if (views) section.firstElementChild?.append(views);
  return [...notices, section, output];
}

/**
 * @param {Rows} answer
 * @param {number} offset
 * @param {(row: Row) => string} proofOf
 */
function asTable({ columns, rows, exhausted }, offset, proofOf) {
  const hasConstraints = rows.some((row) => row.constraints.length);
  const lines = rows.map((row, index) =>
    h(
      "tr",
      {},
      row.values.map(cell),
      hasConstraints && h("td", {}, code(row.constraints.join(", "))),
      h("td", { class: "actions" }, h("a", { id: `why-${index}`, class: "button quiet", href: proofOf(row) }, "Why")),
    ),
  );
  const head = h(
    "tr",
    {},
    columns.map((name) => h("th", {}, name)),
    hasConstraints && h("th", {}, "Where"),
    h("td"),
  );
  return [table(head, lines), pager({ offset, shown: rows.length, size: PAGE_SIZE, hasMore: !exhausted })];
}

/**
 * @param {Rows} answer
 * @param {Page["params"]} params
 * @param {(row: Row) => string} proofOf
 */
function asGraph({ rows, exhausted }, params, proofOf) {
  const pairs = Map.groupBy(rows, ({ values }) => JSON.stringify(values.slice(0, 2)));
  const edges = [...pairs.values()].map((same) => {
    const [from, to] = same[0].values;
    const labels = new Set(same.map(({ values }) => values.slice(2).map(plain).join(" ")));
    return {
      from,
      to,
      label: [...labels].join(", "),
      get href() {
        return proofOf(same[0]);
      },
    };
  });
  const href = (/** @type {string} */ node) => changed({ around: node, part: "" });
  return graph(edges, params, { label: plain, href, cycle: "on a cycle", isCut: !exhausted });
}
