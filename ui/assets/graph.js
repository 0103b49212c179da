// Shows a graph with its cycles marked, or a part of one that is too large.

/** @import { Edge } from "./layout.js" */
/** @import { Params } from "./route.js" */
import { h } from "./dom.js";
import { drawing, shortened } from "./drawing.js";
import { nodesOf, onCycles, separateParts } from "./layout.js";
import { count } from "./parts.js";
import { changed } from "./route.js";

/** @typedef {Edge & {label?: string, href?: string}} Arrow */
/**
 * @typedef {object} Looks
 * @property {(node: string) => string} label
 * @property {(node: string) => string} href
 * @property {(node: string) => string} [style]
 * @property {string} cycle What the legend calls a cycle.
 * @property {boolean} [isCut] The graph has more edges than those given.
 */

/** More cannot be read, however they are placed. */
const [MAX_NODES, MAX_EDGES] = [60, 150];
const OFFERED_NODES = 8;

/**
 * @param {Arrow[]} edges
 * @param {Params} params `around` names a node whose edges to draw, and `part=cycles` leaves out all but cycles.
 * @param {Looks} looks
 */
export function graph(edges, { around, part }, looks) {
  const cyclic = new Set(onCycles(edges));
  const isPart = Boolean(around) || part === "cycles";
  const touches = (/** @type {Edge} */ edge) => edge.from === around || edge.to === around;
  const chosen = around ? edges.filter(touches) : isPart ? [...cyclic] : edges;
  const size = `${looks.isCut ? "over " : ""}${count(edges.length, "edge")} between ${count(nodesOf(edges).length, "node")}`;
  const whole = h("a", { id: "whole", href: changed({ around: "", part: "" }) }, "Back to the whole graph");
  const cycles =
    cyclic.size > 0 &&
    h("a", { id: "cycles", class: "button", href: changed({ part: "cycles", around: "" }) }, "Only the cycles");
  if (!isPart && (looks.isCut || firstThatFit(edges).length < edges.length)) {
    const advice = h("p", {}, `It has ${size}. Choose a part:`);
    return h(
      "div",
      { class: "empty" },
      h("h2", {}, "This graph is too large to draw"),
      advice,
      offers(edges, cycles, looks),
    );
  }
  const drawn = firstThatFit(chosen);
  const remarks = [
    around
      ? `Around ${looks.label(around)}: ${count(chosen.length, "edge")}.`
      : isPart
        ? `${count(chosen.length, "edge")} on cycles.`
        : `${size}.`,
    drawn.length < chosen.length && `Only the first ${drawn.length} are drawn.`,
    looks.isCut && `Only ${count(edges.length, "edge")} were read, so there may be more edges and cycles.`,
  ];
  const key = cyclic.size > 0 && h("span", { class: "key" }, looks.cycle);
  const caption = h(
    "figcaption",
    {},
    h("span", { class: "muted" }, remarks.filter(Boolean).join(" ")),
    key,
    isPart ? whole : cyclic.size < edges.length && cycles,
  );
  return h(
    "figure",
    { class: "graph" },
    drawn.length > 0 &&
      h(
        "div",
        { class: "scroll" },
        separateParts(drawn).map((part) => drawing(part, cyclic, around, looks)),
      ),
    caption,
  );
}

/** @param {Arrow[]} edges */
function firstThatFit(edges) {
  const nodes = new Set();
  const end = edges.findIndex(({ from, to }, index) => nodes.add(from).add(to).size > MAX_NODES || index === MAX_EDGES);
  return end < 0 ? edges : edges.slice(0, end);
}

/**
 * The cycles, and the surroundings of the nodes with the most edges.
 * @param {Edge[]} edges
 * @param {HTMLElement | false} cycles
 * @param {Looks} looks
 */
function offers(edges, cycles, { label }) {
  const ends = Map.groupBy(
    edges.flatMap(({ from, to }) => [from, to]),
    (node) => node,
  );
  const busiest = [...ends].sort(([, a], [, b]) => b.length - a.length).slice(0, OFFERED_NODES);
  const links = busiest.map(([node]) =>
    h("a", { class: "button", href: changed({ around: node }) }, `Around ${shortened(label(node))}`),
  );
  return h("div", { class: "offers" }, cycles, links);
}
