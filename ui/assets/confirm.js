// Every change goes through here: a dry run shows what it would do, and the reader confirms it.

/** @import { Page } from "./page.js" */
/** @import { Written } from "./replies.js" */
import { call, faultOf } from "./api.js";
import { fill, h } from "./dom.js";
import { author, diff, failure, warnings } from "./parts.js";
import { hasVariable, outline } from "./prolog.js";
import { link } from "./route.js";

/**
 * @typedef {object} Action
 * @property {string} id Stays the same when the screen is drawn again.
 * @property {string} label
 * @property {string} title
 * @property {{retract: {term: string, layer?: string}} | {undo: number} | {forget: {handle: string, clause: string}}} change
 * @property {string} [clause] The clause that a retract is meant for.
 * @property {() => Node} [subject] What goes, for a change whose dry run does not list it.
 */

const TOAST_MS = 6000;

/**
 * Nothing, if the page is read-only.
 * @param {Page} page
 * @param {Action} action
 */
export function changeButton(page, action) {
  const click = () => ask(page, action);
  return !page.about.read_only && h("button", { id: action.id, class: "quiet danger", click }, action.label);
}

/**
 * @param {Page} page
 * @param {Action} action
 */
async function ask(page, { label, title, change, clause, subject }) {
  const { namespace } = page;
  const body = h("div", { class: "region", "aria-busy": "true" });
  const note = h("input", { "aria-label": "Note for the history", placeholder: "Note for the history (optional)" });
  const confirm = h("button", { class: "primary danger", disabled: true }, label);
  const cancel = h("button", { type: "button", autofocus: true, click: () => dialog.close() }, "Cancel");
  /** @param {() => Promise<void>} step */
  const attempt = (step) => step().catch((thrown) => fill(body, failure(faultOf(thrown))));
  let shown = "";
  /** Says whether the change is still the one that the reader has seen. */
  const preview = async () => {
    const planned = await call("write", { change, preview: true }, { namespace });
    const [before, now] = [shown, JSON.stringify([planned.count, planned.changes])];
    const notice = before && before !== now && warnings(["The knowledge base has changed. This is the effect now."]);
    fill(body, clause && overreach(clause, planned), notice, subject?.(), effect(planned));
    shown = now;
    return { isSeen: before === now, changesAny: planned.count > 0 };
  };
  const submit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    confirm.disabled = true;
    attempt(async () => {
      const { isSeen, changesAny } = await preview();
      if (!isSeen) {
        confirm.disabled = !changesAny;
        return;
      }
      const { revision } = await call("write", { change, preview: false, note: note.value }, { namespace });
      dialog.close();
      announce(revision);
    });
  };
  const content = h("form", { submit }, h("h2", {}, title), body, h("footer", {}, note, cancel, confirm));
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title }, content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  await attempt(async () => {
    confirm.disabled = !(await preview()).changesAny;
  });
  body.removeAttribute("aria-busy");
}

/**
 * A retract matches by pattern, so a clause with variables takes its instances along.
 * @param {string} clause
 * @param {Written} planned
 */
function overreach(clause, { changes }) {
  if (!hasVariable(clause)) return false;
  const own = outline(clause);
  // The directives that go with a clause are its disputes and its time to lapse.
  const removed = changes.flatMap((change) => change.removed.map(outline));
  const hasOthers = removed.some((text) => text !== own && text.startsWith(":-") === own.startsWith(":-"));
  if (!hasOthers && !changes.some((change) => change.omitted)) return false;
  const verb = hasOthers ? "also retracts" : "may also retract";
  return warnings([`This ${verb} other clauses. The one you chose has variables, and all that it matches go with it.`]);
}

/** @param {Written} planned */
function effect({ count, changes, hint, warnings: texts }) {
  const layers = changes.map((change) => h("div", { class: "layer" }, author(change.layer), diff(change)));
  const nothing = count === 0 && h("p", {}, "This would change nothing.");
  return [...layers, nothing, warnings(hint ? [hint, ...texts] : texts)];
}

/** @param {number} revision */
function announce(revision) {
  const history = h("a", { href: link("history", { before: revision + 1 }) }, `revision ${revision}`);
  const toast = h("div", { class: "toast", role: "status" }, "Done, in ", history, ".");
  document.querySelector(".toast")?.remove();
  document.body.append(toast);
  setTimeout(() => toast.remove(), TOAST_MS);
}
