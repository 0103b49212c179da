// Memory: what agents have remembered, by search or newest first.

/** @import { Page } from "../page.js" */
/** @import { Calls, Remembered } from "../replies.js" */
import { changeButton } from "../confirm.js";
import { h } from "../dom.js";
import { author, card, count, empty, form, heading, turn, warnings, when } from "../parts.js";
import { code } from "../prolog.js";
import { changed, link, whole } from "../route.js";

const PAGE_SIZE = 50;

/** @param {Page} page */
export function memory(page) {
  const { search = "" } = page.params;
  const limit = whole(page.params.limit) || PAGE_SIZE;
  const input = h("input", {
    id: "search",
    name: "search",
    value: search,
    "aria-label": "Search memory",
    placeholder: "Search in plain words",
    "data-start": true,
  });
  return [
    heading("Memory"),
    form("card goal", h("div", { class: "goal-line" }, input, h("button", { class: "primary" }, "Search"))),
    page.live(
      () => page.call("recall", { question: search, limit }),
      (found) => draw(page, limit, found),
    ),
  ];
}

/**
 * @param {Page} page
 * @param {number} limit
 * @param {Calls["recall"]} found
 */
function draw(page, limit, { results, total, embedding_pending: pending, warnings: given }) {
  const texts = pending
    ? [...given, `${count(pending, "fact")} can so far be found only by words, not by meaning.`]
    : given;
  const { search } = page.params;
  if (results.length === 0) {
    const nothing = search
      ? empty("Nothing matches", "Try other words, or fewer.")
      : empty(
          "Nothing is remembered yet",
          "Agents remember with logic_remember, and so can you:",
          "plkb remember 'Fjord pays within 30 days'",
        );
    return [warnings(texts), nothing];
  }
  const items = results.map((fact) => {
    const forget = changeButton(page, {
      id: `forget-${fact.handle}`,
      label: "Forget",
      title: "Forget this?",
      change: { forget: { handle: fact.handle, clause: fact.stored_as } },
      subject: () => h("div", { class: "said" }, sentence(fact)),
    });
    const label = fact.type === "tag" ? fact.label : fact.tag;
    const marks = [
      typeof label === "string" && h("span", { class: "tag" }, label),
      fact.probability !== undefined && h("span", { class: "tag" }, `probability ${fact.probability}`),
      fact.has_newer && h("span", { class: "tag warn" }, "has a newer value"),
    ];
    return h(
      "li",
      {},
      h("span", { class: "kind muted" }, fact.type),
      h("div", { class: "said" }, sentence(fact), marks),
      fact.agent && author(fact.agent),
      h("span", { class: "muted" }, when(fact.time)),
      forget,
    );
  });
  const more =
    results.length === limit &&
    (!search || total > limit) &&
    h("footer", { class: "pager" }, turn("More", changed({ limit: limit + PAGE_SIZE })));
  const list = h("ul", { class: "items" }, items);
  return [
    warnings(texts),
    search ? card("Best matches", count(total, "result"), list, more) : card("Newest", "", list, more),
  ];
}

/** @param {Remembered} fact */
function sentence(fact) {
  const text = (/** @type {string} */ key) => (typeof fact[key] === "string" ? fact[key] : JSON.stringify(fact[key]));
  const entity = (/** @type {string} */ key) => h("a", { href: link("memory", { search: text(key) }) }, text(key));
  const word = (/** @type {string} */ key) => h("span", { class: "muted" }, text(key));
  const value = (/** @type {string} */ key) => h("span", {}, text(key));
  if (fact.clause) return [code(text("clause"))];
  switch (fact.type) {
    case "entity":
      return [entity("name")];
    case "attribute":
      return [entity("entity"), word("attribute"), value("value")];
    case "metric":
      return [entity("entity"), word("metric"), value("value")];
    case "relation":
      return [entity("subject"), word("relation"), entity("object")];
    case "tag":
      return [entity("entity"), value("tag")];
    case "context":
      return [word("key"), value("value")];
    case "constraint":
      return [code(text("rule"))];
    default:
      return [value("statement")];
  }
}
