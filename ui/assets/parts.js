// Small pieces that several screens show.

/** @import { Difference, Fault, Origin, Predicate } from "./replies.js" */
/** @import { Attributes, Child } from "./dom.js" */
/** @import { Params } from "./route.js" */
import { h } from "./dom.js";
import { code, isNumber, nameAndArity, plain, tokens } from "./prolog.js";
import { changed, go, here, link } from "./route.js";

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];
const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "short" });
const DATE = new Intl.DateTimeFormat("en", { dateStyle: "medium" });
const MONTH_SECONDS = 30 * 86400;
/** The colours that style.css has for authors. */
const HUES = 6;
const SHOWN_LINES = 12;

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun = "") {
  return `${number.toLocaleString("en")}${noun && " "}${noun}${noun && number !== 1 ? "s" : ""}`;
}

/**
 * @param {string} title
 * @param {Child[]} beside
 */
export function heading(title, ...beside) {
  return h("header", { class: "heading" }, h("h1", {}, title), ...beside);
}

/**
 * @param {string} title
 * @param {Child} remark
 * @param {Child[]} content
 */
export function card(title, remark, ...content) {
  const head = h("header", {}, h("h2", {}, title), h("span", { class: "muted" }, remark));
  return h("section", { class: "card", "aria-label": title }, head, ...content);
}

/**
 * Says that there is nothing here, and what to do next.
 * @param {string} title
 * @param {Child} advice
 * @param {string[]} commands
 */
export function empty(title, advice, ...commands) {
  const { ns = "default" } = here().params;
  const flag = ns !== "default" && /^[\w.-]+$/.test(ns) ? ` --namespace ${ns}` : "";
  const examples = commands.length > 0 && h("pre", {}, commands.map((command) => command + flag).join("\n"));
  return h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, advice), examples);
}

/** @param {Fault} fault */
export function failure({ error, detail, hint, violations = [] }) {
  const broken = violations.map((violation) => h("p", {}, code(violation)));
  const text = [h("p", {}, h("span", { class: "tag bad" }, error), " ", detail), hint && h("p", {}, hint)];
  return h("div", { class: "notice bad", role: "alert" }, text, broken);
}

/** @param {string[]} texts */
export function warnings(texts = []) {
  return (
    texts.length > 0 &&
    h(
      "div",
      { class: "notice warn" },
      texts.map((text) => h("p", {}, text)),
    )
  );
}

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  if (seconds > MONTH_SECONDS) return DATE.format(new Date(time));
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? RELATIVE.format(-Math.floor(seconds / unit[1]), unit[0]) : "just now";
}

/** @param {string | undefined} time */
export function when(time) {
  return time && h("time", { datetime: time, title: new Date(time).toLocaleString() }, ago(time));
}

/**
 * An author, or a layer that stands for one, in a colour of its own.
 * @param {string} name
 */
export function author(name) {
  const shown = name.replace(/^agent:/, "");
  const isAgent = !/^(core$|scratch$|session:|source:|\()/.test(name);
  const hue = [...shown].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1009, 0) % HUES;
  return h("span", { class: isAgent ? `tag hue-${hue}` : "tag" }, shown);
}

/**
 * Who wrote a clause. For an edit by hand or a source's fact, the layer says more than history's name does.
 * @param {Origin} origin
 */
export function writer({ agent, layer }) {
  return author(agent && !agent.startsWith("(") ? agent : layer);
}

/** @param {{file?: string, line?: number | null}} at */
export function place({ file, line }) {
  return file && h("span", { class: "place" }, line ? `${file}:${line}` : file);
}

/** @param {Origin} origin */
export function written({ time, revision }) {
  return revision ? h("a", { class: "muted", href: link("history", { before: revision + 1 }) }, when(time)) : "";
}

/**
 * @param {string} name
 * @param {Attributes} attributes
 */
export function predicateLink(name, attributes = {}) {
  const [functor, arity] = nameAndArity(name);
  const href = link("facts", { predicate: name });
  return h("a", { class: "predicate", href, ...attributes }, functor, h("span", { class: "muted" }, `/${arity}`));
}

/**
 * The names of a predicate's arguments: a table's columns, or the variables of a comment or a rule's head.
 * @param {Predicate} predicate
 * @returns {string[] | undefined}
 */
export function columnNames({ name, doc, example, sources = [] }) {
  const [functor, arity] = nameAndArity(name);
  const variables = (/** @type {string} */ text) => {
    const inside = text.startsWith(`${functor}(`)
      ? text
          .slice(functor.length + 1)
          .split(")")[0]
          .split(",")
      : [];
    return inside.map((part) => /^\s*[-+?@:]*(\p{Lu}[\p{L}\p{N}_]*)\s*(:|$)/u.exec(part)?.[1] ?? "");
  };
  const imported = /^Columns: (.*)/.exec(doc)?.[1].split(", ") ?? [];
  const candidates = [...sources.map((source) => source.columns), imported, variables(doc), variables(example)];
  return candidates.find((names) => names.length === arity && names.every(Boolean));
}

/**
 * A variable for each of a predicate's arguments.
 * @param {Predicate} predicate
 */
export function variablesFor(predicate) {
  const names = columnNames(predicate)?.map((name) => name.replace(/(?:^|\W|_)+(\w?)/g, (_, it) => it.toUpperCase()));
  const isVariable = (/** @type {string} */ name) =>
    tokens(name)
      .map((token) => token.kind)
      .join() === "variable";
  if (names?.every(isVariable) && new Set(names).size === names.length) return names;
  const arity = nameAndArity(predicate.name)[1];
  return Array.from({ length: arity }, (_, index) => (arity <= 3 ? "XYZ"[index] : `X${index + 1}`));
}

/** @param {string} value As Prolog text. */
export function cell(value) {
  const shown = plain(value);
  // A long path breaks after a slash.
  const text = () =>
    h(
      "code",
      {},
      shown.split(/(?<=\/)/).map((part) => [part, h("wbr")]),
    );
  const content = isNumber(value) ? h("code", { class: "t-number" }, value) : shown === value ? code(value) : text();
  return h("td", { class: "value" }, content);
}

/**
 * @param {Child} head
 * @param {Child} rows
 */
export function table(head, rows) {
  return h("div", { class: "scroll" }, h("table", {}, h("thead", {}, head), h("tbody", {}, rows)));
}

/** @param {string[]} names One that starts with # is that of a column of numbers. */
export function columnHeads(...names) {
  const head = (/** @type {string} */ name) => h("th", { class: name[0] === "#" && "number" }, name.replace(/^#/, ""));
  return h("tr", {}, names.map(head));
}

/**
 * @param {string} label
 * @param {string | false} address
 */
export function turn(label, address) {
  return h("button", { id: `turn-${label}`, disabled: !address, click: () => address && go(address) }, label);
}

/**
 * @param {{offset: number, shown: number, size: number, hasMore: boolean, total?: number}} page
 */
export function pager({ offset, shown, size, hasMore, total }) {
  const all = total ?? (hasMore ? undefined : offset + shown);
  const range = shown ? `${count(offset + 1)}–${count(offset + shown)}${all ? ` of ${count(all)}` : ""}` : "";
  // After an error with no rows, the next page would be this one.
  const hasNext = hasMore && shown > 0;
  const buttons = (offset > 0 || hasNext) && [
    turn("Previous", offset > 0 && changed({ offset: Math.max(0, offset - size) })),
    turn("Next", hasNext && changed({ offset: offset + shown })),
  ];
  return h("footer", { class: "pager" }, h("span", { class: "muted" }, range), buttons);
}

/**
 * A form that puts its fields into the address.
 * @param {string} style
 * @param {Child[]} content
 */
export function form(style, ...content) {
  const submit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const fields = [...new FormData(element)].map(([name, value]) => [name, String(value).trim()]);
    go(changed({ offset: 0, limit: 0, around: "", ...Object.fromEntries(fields) }));
  };
  const element = h("form", { class: style, submit, autocomplete: "off" }, ...content);
  return element;
}

/**
 * @param {Params} params
 * @param {string} name
 * @param {string} label
 * @param {string} placeholder
 */
export function field(params, name, label, placeholder) {
  const input = h("input", { id: name, name, value: params[name], placeholder, spellcheck: "false" });
  return h("label", { class: "field" }, h("span", {}, label), input);
}

/**
 * The clauses that a change removes from a layer and adds to it.
 * @param {Difference} difference
 * @param {Set<string>} unfolded The keys of the long differences that the reader has opened.
 * @param {string} key
 */
export function diff({ added, removed, omitted = 0, partial, reordered }, unfolded = new Set(), key = "") {
  const lines = [...removed.map((it) => h("del", {}, code(it))), ...added.map((it) => h("ins", {}, code(it)))];
  const left = omitted + Math.max(0, lines.length - SHOWN_LINES);
  const more = (/** @type {number} */ number) => `${partial ? "Over " : ""}${count(number)} more`;
  const rest = omitted > 0 && h("p", { class: "muted" }, `${more(omitted)}, not shown`);
  const toggle = () => (fold.open ? unfolded.add(key) : unfolded.delete(key));
  const summary = h("summary", { id: `more-${key}` }, more(left));
  const fold = h("details", { open: unfolded.has(key), toggle }, summary, lines.slice(SHOWN_LINES), rest);
  const moved = reordered && h("p", { class: "muted" }, "Clauses changed places.");
  return h("div", { class: "diff" }, lines.slice(0, SHOWN_LINES), lines.length > SHOWN_LINES ? fold : rest, moved);
}
