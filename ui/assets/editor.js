// The form for a goal: colours, completion, an error's place, and the state to ask in.

/** @import { Page } from "./page.js" */
/** @import { Fault, Predicate } from "./replies.js" */
/** @import { Params } from "./route.js" */
import { fill, h } from "./dom.js";
import { failure, field, form, variablesFor } from "./parts.js";
import { coloured, compound, nameAndArity, tokens } from "./prolog.js";
import { whole } from "./route.js";

const MAX_CHOICES = 8;
/** Built-in predicates that are worth knowing of. */
const OFFERED = [
  "aggregate_all(count, Goal, N)",
  "cycle_breakers(Edge/2, Pairs)",
  "distinct(X, Goal)",
  "findall(X, Goal, List)",
  "forall(Condition, Goal)",
  "member(X, List)",
  "order_by([asc(X)], Goal)",
  "shortest_cycle(Edge/2, Node, Nodes)",
  "shortest_path(Edge/2, From, To, Cost, Nodes)",
  "stored_by(Clause, Agent, Time, Layer)",
  "strong_component(Edge/2, Nodes)",
  "topological_stage(Edge/2, Node, N)",
  "wildcard_match(Pattern, Text)",
];

/**
 * The parameters that say what is asked, in which state.
 * @param {Params} params
 */
export function question({ goal = "", assume = "", without = "", as_of = "", seconds = "" }) {
  return { goal, assume, without, as_of, seconds };
}

/**
 * The same, as a call takes it.
 * @param {Params} params
 */
export function request(params) {
  const { seconds, ...rest } = question(params);
  return { ...rest, timeout_ms: whole(seconds) * 1000 };
}

/** @param {Predicate} predicate */
export function openGoal(predicate) {
  return compound(nameAndArity(predicate.name)[0], variablesFor(predicate));
}

/**
 * @param {Page} page
 * @param {string} action
 */
export function goalForm(page, action) {
  const { params } = page;
  const { goal, assume, without, as_of, seconds } = question(params);
  const other = h(
    "details",
    { class: "what-if", open: Boolean(assume || without || as_of || seconds) },
    h("summary", {}, "What if, as of, and time limit"),
    h(
      "div",
      { class: "fields" },
      field(params, "assume", "Assume", "owns(ann, search)"),
      field(params, "without", "Without", "owns(bob, _)"),
      field(params, "as_of", "As of", "12, 3d or 2025-06-30"),
      field(params, "seconds", "Time limit, in seconds", "5"),
    ),
  );
  const line = h("div", { class: "goal-line" }, editor(page, goal), h("button", { class: "primary" }, action));
  return form("card goal", line, other);
}

/**
 * An error, with the text that it is in and a mark at its place.
 * @param {Fault} fault
 * @param {Params} params
 */
export function placedFailure(fault, params) {
  const notice = failure(fault);
  const line = fault.line && params[fault.argument ?? "goal"]?.split("\n")[fault.line - 1];
  if (!line) return notice;
  const letters = [...line, " "];
  const at = Math.min(Math.max(1, fault.column ?? 1), letters.length) - 1;
  const mark = h("mark", {}, letters[at]);
  notice.append(h("pre", {}, letters.slice(0, at).join(""), mark, letters.slice(at + 1).join("")));
  return notice;
}

/**
 * A clear text area over a coloured copy of its text.
 * @param {Page} page
 * @param {string} goal
 */
function editor(page, goal) {
  /** @type {{text: string, remark: string}[]} */
  let choices = [];
  let [picked, start] = [0, 0];
  const copy = h("pre", { "aria-hidden": "true" });
  const list = h("ul", { id: "choices", role: "listbox", "aria-label": "Completions" });
  const input = h("textarea", {
    id: "goal",
    name: "goal",
    rows: 1,
    spellcheck: "false",
    placeholder: "A goal, such as owns(Who, billing)",
    role: "combobox",
    "aria-label": "Goal",
    "aria-controls": "choices",
    "aria-autocomplete": "list",
    "data-start": true,
  });
  input.value = goal;

  const draw = () => {
    fill(copy, coloured(input.value), "\n");
    fill(
      list,
      choices.map(({ text, remark }, index) => {
        const pointerdown = (/** @type {Event} */ event) => {
          event.preventDefault();
          accept(index);
        };
        const attributes = {
          id: `choice-${index}`,
          role: "option",
          "aria-selected": String(index === picked),
          pointerdown,
        };
        return h("li", attributes, h("code", {}, coloured(text)), h("span", { class: "muted" }, remark));
      }),
    );
    input.setAttribute("aria-expanded", String(choices.length > 0));
    input.setAttribute("aria-activedescendant", choices.length ? `choice-${picked}` : "");
  };
  const close = () => {
    choices = [];
    draw();
  };
  const accept = (/** @type {number} */ index) => {
    input.setRangeText(choices[index].text, start, input.selectionEnd, "end");
    close();
  };
  const suggest = async () => {
    close();
    const { predicates } = await page.schema().catch(() => ({ predicates: [] }));
    const word = tokens(input.value.slice(0, input.selectionEnd)).at(-1);
    if (word?.kind !== "name" || /^[\w(]/.test(input.value.slice(input.selectionEnd))) return;
    const own = predicates.map((predicate) => ({ text: openGoal(predicate), remark: predicate.doc }));
    const all = [...own, ...OFFERED.map((text) => ({ text, remark: "built in" }))];
    choices = all.filter(({ text }) => text.startsWith(word.text) && text !== word.text).slice(0, MAX_CHOICES);
    [picked, start] = [0, word.start];
    draw();
  };
  input.addEventListener("input", suggest);
  input.addEventListener("blur", close);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: choices.length - 1 }[event.key];
    if (event.isComposing || event.shiftKey) return;
    if (choices.length && step !== undefined) {
      picked = (picked + step) % choices.length;
      draw();
    } else if (choices.length && ["Tab", "Enter"].includes(event.key)) accept(picked);
    else if (choices.length && event.key === "Escape") close();
    else if (event.key === "Enter") input.form?.requestSubmit();
    else return;
    event.preventDefault();
  });
  draw();
  return h("div", { class: "editor" }, copy, input, list);
}
