// Proof: why a goal holds or where it fails, as a tree that folds.

/** @import { Page } from "../page.js" */
/** @import { Explanation, Fault, Step } from "../replies.js" */
import { Failure } from "../api.js";
import { h } from "../dom.js";
import { goalForm, placedFailure, question, request } from "../editor.js";
import { card, empty, heading, place, warnings, writer, written } from "../parts.js";
import { code, outline } from "../prolog.js";
import { link } from "../route.js";

/** Levels below this one start folded. */
const OPEN_DEPTH = 4;

/** @param {Page} page */
export function proof(page) {
  /** @type {Map<string, boolean>} The steps that the reader has folded or unfolded, which outlasts a redraw. */
  const folds = new Map();
  const load = () =>
    page.call("explain", request(page.params)).catch((thrown) => {
      if (thrown instanceof Failure && thrown.fault.line) return thrown.fault;
      throw thrown;
    });
  const advice = [
    "Type a goal to see why it holds, or where it fails. Each row of a ",
    h("a", { href: link("query") }, "query"),
    " also leads here.",
  ];
  const result = page.params.goal ? page.live(load, (loaded) => draw(page, folds, loaded)) : empty("Ask why", advice);
  return [heading("Proof"), goalForm(page, "Explain"), result];
}

/**
 * @param {Page} page
 * @param {Map<string, boolean>} folds
 * @param {Explanation | Fault} explained
 */
function draw({ params }, folds, explained) {
  if ("error" in explained) return placedFailure(explained, params);
  const { holds, steps, near } = explained;
  const proofOf = (/** @type {string} */ goal) => link("proof", { ...question(params), goal });
  let next = 0;
  /**
   * Takes the steps at this depth, each with those below it.
   * @param {number} depth
   * @param {string} path
   */
  const branches = (depth, path) => {
    const list = h("ul");
    while (steps[next]?.depth === depth) {
      const step = steps[next++];
      const key = `${path}.${list.childElementCount}`;
      const below = branches(depth + 1, key);
      const parts = describe(step, proofOf);
      if (!below.childElementCount) {
        list.append(h("li", {}, h("div", { class: "step" }, parts)));
        continue;
      }
      const summary = h("summary", { id: `step${key}`, class: "step" }, parts);
      const fold = h("details", { open: folds.get(key) ?? (depth < OPEN_DEPTH || !holds) }, summary, below);
      fold.addEventListener("toggle", () => folds.set(key, fold.open));
      list.append(h("li", {}, fold));
    }
    return list;
  };
  const tree = h("div", { class: "tree scroll" }, branches(0, ""));
  const setAll = (/** @type {boolean} */ open) => () =>
    tree.querySelectorAll("details").forEach((it) => (it.open = open));
  const section = card(
    holds ? "It holds" : "It does not hold",
    holds ? "the proof of its first answer" : "how far each rule got",
    tree,
  );
  section.classList.add(holds ? "good" : "bad");
  section.firstElementChild?.append(
    h(
      "span",
      { class: "beside" },
      h("button", { id: "unfold", class: "quiet", click: setAll(true) }, "Unfold all"),
      h("button", { id: "fold", class: "quiet", click: setAll(false) }, "Fold all"),
    ),
  );
  const nearby = near.map((fact) =>
    h("li", {}, h("div", {}, code(fact)), h("a", { class: "button quiet", href: proofOf(fact) }, "Why")),
  );
  return [
    warnings(explained.warnings),
    section,
    near.length > 0 &&
      card("Near misses", "stored facts that differ in one argument", h("ul", { class: "items" }, nearby)),
  ];
}

/**
 * @param {Step} step
 * @param {(goal: string) => string} proofOf
 */
function describe({ goal, by, source, elided, note }, proofOf) {
  const [style, sign] = by === "failed" ? ["bad", "✕"] : by === "attempt" ? ["muted", "?"] : ["good", "✓"];
  const origin =
    source?.layer === "assume"
      ? h("span", { class: "tag warn" }, "assumed")
      : source && [place(source), writer(source), written(source)];
  const remark = source ? (by === "attempt" ? "tried" : by) : note.replace(/(, )?\.\.\.$/, "");
  const deeper = elided && by !== "attempt" && h("a", { href: proofOf(goal) }, "Go deeper");
  const lines = source?.text && outline(source.text) !== outline(goal) && source.text.split("\n");
  const numbered =
    lines &&
    lines.map((line, index) =>
      h(
        "div",
        { "data-line": source.line ? source.line + index : "" },
        source.layer.startsWith("source:") ? line : code(line),
      ),
    );
  return [
    h(
      "span",
      {
        class: `sign ${style}`,
        role: "img",
        "aria-label": by === "failed" ? "fails" : by === "attempt" ? "tried" : "holds",
      },
      sign,
    ),
    h(
      "div",
      { class: "claim" },
      code(goal),
      h("span", { class: "origin" }, h("span", { class: "muted" }, remark), origin, deeper),
    ),
    numbered && h("div", { class: "lines" }, numbered),
  ];
}
