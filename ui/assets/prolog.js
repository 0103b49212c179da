// Prolog text: just enough of its tokens to colour it, complete it, and put values into a goal.

import { h } from "./dom.js";

/** @typedef {{kind: string, text: string, start: number}} Token */

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>%.*|/\*[^]*?(?:\*/|$))`,
    String.raw`(?<quoted>(?<mark>['"\x60])(?:\\x[\da-fA-F]+\\|\\[0-7]+\\|\\[^]|\k<mark>{2}|(?!\k<mark>)[^])*\k<mark>?)`,
    String.raw`(?<number>0'(?:\\.|''|[^])|\d\w*(?:\.\d\w*)?)`,
    String.raw`(?<variable>[\p{Lu}_][\p{L}\p{M}\p{N}_]*)`,
    String.raw`(?<name>\p{L}[\p{L}\p{M}\p{N}_]*)`,
    String.raw`(?<symbol>[-+*/\\^<>=~:.?@#&$]+)`,
    String.raw`(?<space>\s+)`,
    String.raw`(?<punctuation>[^])`,
  ].join("|"),
  "gu",
);
/** Longer text is not coloured, which would take an element for each token. */
const MAX_COLOURED = 5000;

/**
 * @param {string} text
 * @returns {Token[]}
 */
export function tokens(text) {
  return [...text.matchAll(TOKEN)].map(({ 0: text, index: start, groups = {} }) => {
    return { kind: Object.keys(groups).find((kind) => groups[kind] !== undefined) ?? "", text, start };
  });
}

/**
 * The text in colours.
 * @param {string} text
 */
export function coloured(text) {
  if (text.length > MAX_COLOURED) return [text];
  return tokens(text).map(({ kind, text }, index, all) => {
    const style = kind === "name" && all[index + 1]?.text === "(" ? "functor" : text === "." ? "punctuation" : kind;
    return ["name", "space"].includes(style)
      ? text
      : h("span", { class: `t-${style}` }, text, text === "," && h("wbr"));
  });
}

/** @param {string} text */
export function code(text) {
  return h("code", {}, coloured(text));
}

/**
 * A value without its quotes, unless it would then pass for a number or a variable, or has escapes.
 * @param {string} text
 */
export function plain(text) {
  const inner = /^'((?:[^'\\]|\\['\\])+)'$/.exec(text)?.[1].replace(/\\(.)/g, "$1");
  return inner === undefined || isNumber(inner) || inner === "_" || inner !== inner.trim() ? text : inner;
}

/** @param {string} text */
export function isNumber(text) {
  return /^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(text);
}

/**
 * Any text as an atom.
 * @param {string} text
 */
export function quote(text) {
  return `'${text.replace(/['\\]/g, "\\$&").replace(/\n/g, "\\n")}'`;
}

/**
 * @param {string} predicate Such as `owns/2`.
 * @returns {[string, number]}
 */
export function nameAndArity(predicate) {
  const slash = predicate.lastIndexOf("/");
  return [predicate.slice(0, slash), Number(predicate.slice(slash + 1))];
}

/**
 * @param {string} name
 * @param {string[]} values
 */
export function compound(name, values) {
  return values.length ? `${name}(${values.map(asArgument).join(", ")})` : name;
}

/**
 * A value that is safe to put anywhere in a term.
 * @param {string} value
 */
export function asArgument(value) {
  const outer = outermost(tokens(value));
  const isClosed = outer.filter((token) => token.kind !== "punctuation").length <= 1 && !outer.some(isComma);
  return (isClosed && outer[0]?.kind !== "symbol") || isNumber(value) ? value : `(${value})`;
}

/** @param {Token} token */
function isComma(token) {
  return [",", ";", "|"].includes(token.text);
}

/**
 * The tokens that no bracket encloses, the brackets themselves among them.
 * @param {Token[]} all
 */
function outermost(all) {
  let depth = 0;
  return all.filter(({ kind, text }) => {
    if (kind === "punctuation" && "([{".includes(text)) return depth++ === 0;
    if (kind === "punctuation" && ")]}".includes(text)) return --depth === 0;
    return depth === 0 && kind !== "space";
  });
}

/**
 * A goal without its comments, prompt and final period, so that more can be put around it.
 * @param {string} goal
 */
export function bare(goal) {
  const text = tokens(goal).map((token) => (token.kind === "comment" ? " " : token.text));
  return text
    .join("")
    .trim()
    .replace(/^\?-\s*/, "")
    .replace(/\.$/, "");
}

/**
 * Whether a goal only calls these predicates, one after the other. Its variables can then be bound beforehand,
 * which would change the meaning of a negation or an aggregate.
 * @param {string} goal
 * @param {string[]} predicates
 */
export function isPlainConjunction(goal, predicates) {
  const names = new Set(predicates.map((predicate) => nameAndArity(predicate)[0]));
  return outermost(tokens(bare(goal))).every(({ text }, index) => {
    return index % 4 === 0 ? names.has(text) : text === "(),"[(index % 4) - 1];
  });
}

/**
 * The goal whose proof is that of one row.
 * @param {string} goal
 * @param {boolean} isPlain See `isPlainConjunction`.
 * @param {string[]} columns
 * @param {string[]} values
 */
export function goalOfRow(goal, isPlain, columns, values) {
  const bound = new Map(columns.map((column, index) => [column, asArgument(values[index])]));
  for (const [column, value] of bound) if (value === "_") bound.delete(column);
  const text = bare(goal);
  if (isPlain)
    return tokens(text)
      .map((token) => bound.get(token.text) ?? token.text)
      .join("");
  return [`(${text})`, ...[...bound].map(([column, value]) => `${column} = ${value}`)].join(", ");
}

/**
 * The pattern for a stored clause. A bare head would also match the rules that have it.
 * @param {string} clause
 */
export function patternOf(clause) {
  const text = bare(clause);
  const hasNeck = outermost(tokens(text)).some((token) => [":-", "-->", "=>"].includes(token.text));
  return hasNeck ? text : `(${text}) :- true`;
}

/**
 * A clause without its layout, parentheses and variables' names, for telling it from its instances.
 * @param {string} clause
 */
export function outline(clause) {
  const parts = tokens(bare(clause)).filter(({ kind, text }) => kind !== "space" && !["(", ")"].includes(text));
  const number = (/** @type {string} */ name, /** @type {number} */ index) =>
    name === "_" ? index : parts.findIndex((part) => part.text === name);
  return parts.map(({ kind, text }, index) => (kind === "variable" ? `_${number(text, index)}` : text)).join("");
}

/** @param {string} term */
export function hasVariable(term) {
  return tokens(term).some(({ kind }) => kind === "variable");
}
