// Graphs as such: their cycles, and where each node and edge goes in a drawing of ranks.

/** @typedef {{from: string, to: string}} Edge */
/**
 * A node, or a point at which long edges pass a rank. Edges run along x, and a rank's slots lie along y.
 * @typedef {{x: number, y: number, width: number, height: number, before: Slot[], after: Slot[]}} Slot
 */

const [SLOT_GAP, MARGIN] = [10, 20];
const SWEEPS = 8;

/** @param {Edge[]} edges */
export function nodesOf(edges) {
  return [...new Set(edges.flatMap(({ from, to }) => [from, to]))];
}

/**
 * @param {Edge[]} edges
 * @returns {(node: string) => string[]}
 */
function successors(edges) {
  const groups = Map.groupBy(edges, (edge) => edge.from);
  return (node) => groups.get(node)?.map((edge) => edge.to) ?? [];
}

/** @param {Edge[]} edges */
function reversed(edges) {
  return edges.map(({ from, to }) => ({ from: to, to: from }));
}

/**
 * The edges that lie on a cycle, which are those within one strong component (Kosaraju's method).
 * @template {Edge} E
 * @param {E[]} edges
 */
export function onCycles(edges) {
  const [next, previous] = [successors(edges), successors(reversed(edges))];
  const [seen, component] = [new Set(), new Map()];
  /** @type {string[]} */
  const finished = [];
  const visit = (/** @type {string} */ node) => {
    if (seen.has(node)) return;
    seen.add(node);
    next(node).forEach(visit);
    finished.push(node);
  };
  nodesOf(edges).forEach(visit);
  finished.reverse().forEach((node) => spread(component, previous, node, node));
  return edges.filter(({ from, to }) => component.get(from) === component.get(to));
}

/**
 * The parts that no edge joins, the largest first.
 * @template {Edge} E
 * @param {E[]} edges
 */
export function separateParts(edges) {
  const [neighbours, part] = [successors([...edges, ...reversed(edges)]), new Map()];
  nodesOf(edges).forEach((node) => spread(part, neighbours, node, node));
  return [...Map.groupBy(edges, (edge) => part.get(edge.from)).values()].sort((a, b) => b.length - a.length);
}

/**
 * Gives `mark` to all that can be reached from a node and has none yet.
 * @param {Map<string, string>} marks
 * @param {(node: string) => string[]} neighbours
 * @param {string} node
 * @param {string} mark
 */
function spread(marks, neighbours, node, mark) {
  if (marks.has(node)) return;
  marks.set(node, mark);
  neighbours(node).forEach((other) => spread(marks, neighbours, other, mark));
}

/**
 * The nodes in an order in which few edges point back, and only edges on cycles.
 * @param {Edge[]} edges
 */
function forwardOrder(edges) {
  const [next, previous] = [successors(edges), successors(reversed(edges))];
  const entries = successors(reversed([...new Set(edges).difference(new Set(onCycles(edges)))]));
  const left = new Set(nodesOf(edges));
  /** @type {(others: (node: string) => string[], node: string) => number} */
  const remaining = (others, node) => others(node).filter((other) => other !== node && left.has(other)).length;
  const lead = (/** @type {string} */ node) => (remaining(next, node) + 0.5) / (remaining(previous, node) + 0.001);
  return Array.from({ length: left.size }, () => {
    const free = [...left].filter((node) => remaining(entries, node) === 0);
    const first =
      free.find((node) => remaining(previous, node) === 0) ?? free.reduce((a, b) => (lead(b) > lead(a) ? b : a));
    left.delete(first);
    return first;
  });
}

/**
 * Places the nodes in ranks so that edges run one way and seldom cross. Long edges to one node share their way.
 * @param {Edge[]} edges
 * @param {(node: string) => number[]} sizeOf Along the edges, then across them.
 * @param {number} gap Between ranks.
 */
export function layOut(edges, sizeOf, gap) {
  const rankOf = rankNumbers(edges);
  /** @type {Slot[][]} */
  const ranks = [];
  /** @type {(rank: number, size: number[]) => Slot} */
  const add = (rank, [width, height]) => {
    const slot = { x: 0, y: 0, width, height, before: [], after: [] };
    (ranks[rank] ??= []).push(slot);
    return slot;
  };
  const nodes = new Map([...rankOf].map(([node, rank]) => [node, add(rank, sizeOf(node))]));
  const passages = new Map();
  /** @type {(rank: number, to: string) => Slot} */
  const passage = (rank, to) => {
    const key = `${rank} ${to}`;
    if (!passages.has(key)) passages.set(key, add(rank, [0, 0]));
    return passages.get(key);
  };
  const routes = edges.map(({ from, to }) => {
    const isBackward = Number(rankOf.get(from)) > Number(rankOf.get(to));
    const ends = isBackward ? [to, from] : [from, to];
    const [start, end] = ends.map((node) => /** @type {Slot} */ (nodes.get(node)));
    const [first, last] = ends.map((node) => Number(rankOf.get(node)));
    const between = Array.from({ length: last - first - 1 }, (_, index) => passage(first + 1 + index, to));
    const slots = from === to ? [start] : [start, ...between, end];
    slots.slice(1).forEach((slot, index) => {
      slot.before.push(slots[index]);
      slots[index].after.push(slot);
    });
    return { slots, isBackward };
  });
  return { nodes, routes, ...position(ranks.filter(Boolean), gap) };
}

/** @param {Edge[]} edges */
function rankNumbers(edges) {
  const order = forwardOrder(edges);
  const neighbours = successors([...edges, ...reversed(edges)]);
  /** @type {Map<string, number>} */
  const ranks = new Map();
  for (const node of order) {
    ranks.set(node, Math.max(0, ...neighbours(node).map((other) => (ranks.get(other) ?? -1) + 1)));
  }
  // A node moves up to its successors if that shortens more edges than it stretches.
  for (const node of order.toReversed()) {
    const own = Number(ranks.get(node));
    const others = neighbours(node).map((other) => Number(ranks.get(other)));
    const later = others.filter((rank) => rank > own);
    if (later.length > others.filter((rank) => rank < own).length) ranks.set(node, Math.min(...later) - 1);
  }
  return ranks;
}

/**
 * @param {Slot[][]} ranks
 * @param {number} gap
 */
function position(ranks, gap) {
  ranks.forEach((rank) => settle(rank, () => []));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    ranks.forEach((rank) => settle(rank, (slot) => slot.before));
    ranks.toReversed().forEach((rank) => settle(rank, (slot) => slot.after));
  }
  ranks.forEach((rank) => settle(rank, (slot) => [...slot.before, ...slot.after]));
  const all = ranks.flat();
  const top = Math.min(...all.map((slot) => slot.y - slot.height / 2)) - MARGIN;
  let x = MARGIN;
  for (const rank of ranks) {
    const width = Math.max(...rank.map((slot) => slot.width));
    rank.forEach((slot) => Object.assign(slot, { x, width, y: slot.y - top }));
    x += width + gap;
  }
  return { width: x - gap + MARGIN, height: Math.max(...all.map((slot) => slot.y + slot.height / 2)) + MARGIN };
}

/**
 * Moves each slot of a rank as near to the mean of its neighbours as the others leave room for.
 * @param {Slot[]} rank
 * @param {(slot: Slot) => Slot[]} neighbours
 */
function settle(rank, neighbours) {
  for (const slot of rank) {
    const others = neighbours(slot);
    if (others.length) slot.y = others.reduce((sum, other) => sum + other.y, 0) / others.length;
  }
  rank.sort((a, b) => a.y - b.y);
  // Slots that would overlap form a run, which lies where its members want it on average.
  /** @type {{slots: Slot[], top: number, height: number}[]} */
  const runs = [];
  for (const slot of rank) {
    let run = { slots: [slot], top: slot.y - (slot.height + SLOT_GAP) / 2, height: slot.height + SLOT_GAP };
    for (let above = runs.at(-1); above && above.top + above.height > run.top; above = runs.at(-1)) {
      const slots = [...above.slots, ...run.slots];
      const top = (above.top * above.slots.length + (run.top - above.height) * run.slots.length) / slots.length;
      run = { slots, top, height: above.height + run.height };
      runs.pop();
    }
    runs.push(run);
  }
  for (const run of runs) {
    for (const slot of run.slots) {
      slot.y = run.top + (slot.height + SLOT_GAP) / 2;
      run.top += slot.height + SLOT_GAP;
    }
  }
}
