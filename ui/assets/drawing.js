// A graph as an SVG picture, running across or down, whichever fits better.

/** @import { Arrow, Looks } from "./graph.js" */
/** @import { Slot } from "./layout.js" */
import { svg } from "./dom.js";
import { layOut, nodesOf } from "./layout.js";

const MAX_LABEL = 30;
const [LETTER_WIDTH, SMALL_LETTER_WIDTH, PADDING] = [7.3, 6.1, 20];
const [ROOMY_GAP, TIGHT_GAP] = [100, 48];
/** A wide picture shrinks this far to fit, and then scrolls. */
const LEAST_SCALE = 0.75;
/** How far an edge that points back runs beside one that points forward. */
const BACK_OFFSET = 8;

/** @param {string} label */
export function shortened(label) {
  const letters = [...label];
  return letters.length > MAX_LABEL ? `…${letters.slice(1 - MAX_LABEL).join("")}` : label;
}

/**
 * A path's folder and file, which go on two lines. Any other label has no folder.
 * @param {string} label
 */
function folderAndName(label) {
  const [, folder = "", name = label] = /^([^\s()]+)\/(\D[^\s()/]*)$/.exec(label) ?? [];
  return [folder, name].map(shortened);
}

/**
 * A letter of an East Asian script, or an emoji, takes about two columns.
 * @param {string} text
 */
function columns(text) {
  return text.replace(/[\u{2e80}-\u{10ffff}]/gu, "..").length;
}

/**
 * @param {Arrow[]} edges
 * @param {(node: string) => number[]} sizeOf
 */
function bestLayout(edges, sizeOf) {
  const room = document.querySelector("main")?.clientWidth ?? 0;
  const roomy = layOut(edges, sizeOf, ROOMY_GAP);
  const across = { ...(roomy.width <= room ? roomy : layOut(edges, sizeOf, TIGHT_GAP)), isDown: false };
  const turned = layOut(edges, (node) => sizeOf(node).toReversed(), TIGHT_GAP);
  const down = { ...turned, width: turned.height, height: turned.width, isDown: true };
  return across.width * 0.9 <= room || across.width <= down.width ? across : down;
}

/**
 * @param {Arrow[]} edges
 * @param {Set<Arrow>} cyclic
 * @param {string | undefined} around
 * @param {Looks} looks
 */
export function drawing(edges, cyclic, around, { label, href, style }) {
  const boxHeight = nodesOf(edges).some((node) => folderAndName(label(node))[0]) ? 38 : 28;
  const sizeOf = (/** @type {string} */ node) => {
    const [folder, name] = folderAndName(label(node)).map(columns);
    return [Math.max(folder * SMALL_LETTER_WIDTH, name * LETTER_WIDTH) + PADDING, boxHeight];
  };
  const { nodes, routes, width, height, isDown } = bestLayout(edges, sizeOf);
  const lines = edges.map((edge, index) => {
    const { slots, isBackward } = routes[index];
    const marker = `url(#${cyclic.has(edge) ? "cycle" : "plain"}-arrow)`;
    const path = svg("path", {
      d: curve(slots, isBackward, isDown),
      [isBackward ? "marker-start" : "marker-end"]: marker,
    });
    const title = svg("title", {}, [label(edge.from), "→", label(edge.to), edge.label].join(" ").trim());
    const styles = ["edge", cyclic.has(edge) && "cycle", isBackward && "back"].filter(Boolean).join(" ");
    return svg(edge.href ? "a" : "g", { class: styles, href: edge.href, tabindex: edge.href && -1 }, title, path);
  });
  const inCycles = new Set(nodesOf([...cyclic]));
  const light = (/** @type {string | undefined} */ node) => () => {
    picture.classList.toggle("picking", node !== undefined);
    edges.forEach(({ from, to }, index) => lines[index].classList.toggle("lit", from === node || to === node));
  };
  const boxes = [...nodes].map(([node, slot]) => {
    const styles = ["node", style?.(node), inCycles.has(node) && "cycle", node === around && "centre"].filter(Boolean);
    const events = {
      pointerenter: light(node),
      pointerleave: light(undefined),
      focus: light(node),
      blur: light(undefined),
    };
    const [x, y, boxWidth] = isDown
      ? [slot.y, slot.x + slot.width / 2, slot.height]
      : [slot.x + slot.width / 2, slot.y, slot.width];
    const [folder, name] = folderAndName(label(node));
    return svg(
      "a",
      { id: `node-${node}`, class: styles.join(" "), href: href(node), ...events },
      svg("title", {}, label(node)),
      svg("rect", { x: x - boxWidth / 2, y: y - boxHeight / 2, width: boxWidth, height: boxHeight, rx: 7 }),
      folder && svg("text", { class: "folder", x, y: y - 8 }, folder),
      svg("text", { x, y: folder ? y + 6 : y }, name),
    );
  });
  const heads = svg("defs", {}, arrowhead("plain"), arrowhead("cycle"));
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Graph" },
    heads,
    lines.filter((_, index) => !cyclic.has(edges[index])),
    lines.filter((_, index) => cyclic.has(edges[index])),
    boxes,
  );
  Object.assign(picture.style, { width: `${width}px`, minWidth: `${width * LEAST_SCALE}px` });
  return picture;
}

/** @param {string} kind */
function arrowhead(kind) {
  const size = { viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse" };
  return svg(
    "marker",
    { id: `${kind}-arrow`, orient: "auto-start-reverse", ...size },
    svg("path", { d: "M0 0L8 4L0 8z" }),
  );
}

/**
 * @param {Slot[]} slots
 * @param {boolean} isBackward
 * @param {boolean} isDown
 */
function curve(slots, isBackward, isDown) {
  /** @type {(x: number, y: number) => string} */
  const point = (x, y) => (isDown ? `${y} ${x}` : `${x} ${y}`);
  const side = (/** @type {Slot} */ slot) => slot.y + (isBackward && slot.height ? BACK_OFFSET : 0);
  const [x, y] = [slots[0].x + slots[0].width, side(slots[0])];
  if (slots.length === 1) return `M${point(x, y - 11)}c${point(22, -14)} ${point(22, 14)} ${point(0, 6)}`;
  const pieces = slots.slice(1).map((slot, index) => {
    const last = slots[index];
    const middle = (last.x + last.width + slot.x) / 2;
    const through = slot.height ? "" : `l${point(slot.width, 0)}`;
    return `C${point(middle, side(last))} ${point(middle, side(slot))} ${point(slot.x, side(slot))}${through}`;
  });
  return `M${point(x, y)}${pieces.join("")}`;
}
