// History: revisions as differences, with undo, and the disputes that wait to be settled.

/** @import { Page } from "../page.js" */
/** @import { Calls, Change } from "../replies.js" */
import { changeButton } from "../confirm.js";
import { disputes } from "../disputes.js";
import { h } from "../dom.js";
import { author, diff, empty, field, form, heading, turn, warnings, when } from "../parts.js";
import { changed, link } from "../route.js";

const PAGE_SIZE = 20;

/** @param {Page} page */
export function history(page) {
  const { params } = page;
  const { agent = "", pattern = "", since = "", before = "" } = params;
  const filters = form(
    "fields",
    field(params, "agent", "Agent", "anyone"),
    field(params, "pattern", "Clauses like", "owns(_, billing)"),
    field(params, "since", "After", "12, 90m or 2025-06-30"),
    field(params, "before", "Before", "now"),
    h("button", {}, "Filter"),
  );
  filters.querySelector("input")?.setAttribute("data-start", "");
  /** @type {Set<string>} */
  const unfolded = new Set();
  const load = () => page.call("history", { agent, pattern, since, before, limit: PAGE_SIZE });
  return [
    heading("History"),
    page.live(
      async () => (await page.schema()).disputes,
      (open) => disputes(page, open),
    ),
    filters,
    page.live(load, (loaded) => draw(page, unfolded, loaded)),
  ];
}

/**
 * @param {Page} page
 * @param {Set<string>} unfolded
 * @param {Calls["history"]} loaded
 */
function draw(page, unfolded, { changes, truncated, warnings: texts }) {
  const { agent, pattern, since, before } = page.params;
  if (changes.length === 0) {
    const nothing =
      agent || pattern || since || before
        ? empty("No revision matches", h("a", { class: "button", href: link("history") }, "Show all revisions"))
        : empty(
            "Nothing has happened yet",
            "Each write will be listed here, with who made it. Make the first:",
            "plkb assert 'owns(ann, billing)'",
          );
    return [warnings(texts), nothing];
  }
  const revisions = [...Map.groupBy(changes, (change) => change.revision).values()];
  const older = truncated && changed({ before: changes.at(-1)?.revision });
  const pages =
    (older || before) &&
    h("footer", { class: "pager" }, turn("Newest", Boolean(before) && changed({ before: "" })), turn("Older", older));
  return [warnings(texts), ...revisions.map((layers) => revisionCard(page, unfolded, layers)), pages];
}

/**
 * @param {Page} page
 * @param {Set<string>} unfolded
 * @param {Change[]} layers
 */
function revisionCard(page, unfolded, layers) {
  const { revision, agent, time, note } = layers[0];
  const undo =
    layers.some(({ layer }) => !layer.startsWith("source:")) &&
    changeButton(page, {
      id: `undo-${revision}`,
      label: "Undo",
      title: `Undo revision ${revision}?`,
      change: { undo: revision },
    });
  const head = h(
    "header",
    {},
    h("h2", { class: "revision" }, `#${revision}`),
    h("a", { href: changed({ agent }), title: "Only this agent's revisions" }, author(agent)),
    h("span", { class: "note" }, note),
    h("span", { class: "beside" }, h("span", { class: "muted" }, when(time)), undo),
  );
  const parts = layers.map((change) =>
    h(
      "div",
      { class: "layer" },
      change.layer !== `agent:${agent}` && h("span", { class: "place" }, change.layer),
      diff(change, unfolded, `${revision}-${change.layer}`),
    ),
  );
  return h("article", { class: "card", "aria-label": `Revision ${revision}` }, head, parts);
}
