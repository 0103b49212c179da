// Open disputes, and the two ways to settle one.

/** @import { Page } from "./page.js" */
/** @import { Dispute } from "./replies.js" */
import { changeButton } from "./confirm.js";
import { h } from "./dom.js";
import { author, card, count } from "./parts.js";
import { code, patternOf } from "./prolog.js";

/**
 * @param {Page} page
 * @param {Dispute[]} open
 */
export function disputes(page, open) {
  if (open.length === 0) return null;
  const items = open.map(({ clause, reason, by, layer, owners, directive }, index) => {
    // A retract takes one layer or all, and all would include copies that are not disputed.
    const uphold = owners.map((owner) =>
      changeButton(page, {
        id: `uphold-${index}-${owner}`,
        label: owners.length > 1 ? `Retract ${owner}'s copy` : "Retract the clause",
        title: "Agree with the dispute, and retract the clause?",
        change: { retract: { term: patternOf(clause), layer: `agent:${owner}` } },
        clause,
      }),
    );
    const dismiss = changeButton(page, {
      id: `dismiss-${index}`,
      label: "Keep the clause",
      title: "Withdraw the dispute, so that the clause counts again?",
      change: { retract: { term: directive, layer } },
      clause: directive,
    });
    const claim = h("p", {}, code(clause), " ", owners.map(author));
    return h(
      "li",
      {},
      h("div", {}, claim, h("p", {}, author(by), " disputes it: ", h("q", {}, reason))),
      uphold,
      dismiss,
    );
  });
  const section = card(
    "Disputes",
    `${count(open.length)} open. A disputed clause counts in no query.`,
    h("ul", { class: "items" }, items),
  );
  section.classList.add("warn");
  return section;
}
