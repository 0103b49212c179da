// The frame around the screens: navigation, the namespace, the theme, and whether the daemon is there.

/** @import { Fault } from "./replies.js" */
/** @import { Child } from "./dom.js" */
import { NO_SERVER, call, faultOf, follow } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { Page } from "./page.js";
import { ago, empty } from "./parts.js";
import { go, here, link } from "./route.js";
import { facts } from "./screens/facts.js";
import { history } from "./screens/history.js";
import { memory } from "./screens/memory.js";
import { overview } from "./screens/overview.js";
import { proof } from "./screens/proof.js";
import { query } from "./screens/query.js";

/** @type {{name: string, title: string, draw: (page: Page) => Child, icon: string}[]} */
const SCREENS = [
  {
    name: "overview",
    title: "Overview",
    draw: overview,
    icon: "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
  },
  { name: "facts", title: "Facts", draw: facts, icon: "M2 3h12v10H2zM2 6.5h12M6.5 3v10" },
  { name: "query", title: "Query", draw: query, icon: "M3 4l4 4-4 4M9 12h4" },
  { name: "proof", title: "Proof", draw: proof, icon: "M2 3h7M4 3v10h3M4 8h3M10 8h4M10 13h4" },
  { name: "history", title: "History", draw: history, icon: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3l2 2" },
  { name: "memory", title: "Memory", draw: memory, icon: "M4 2h8v12l-4-3-4 3z" },
];
const THEMES = ["auto", "light", "dark"];
/** The old screen stays in view this long, so that a quick new one does not flash up empty. */
const PATIENCE_MS = 150;
const CLOCK_MS = 30_000;

const about = await call("about");
const main = h("main", { tabindex: -1 });
const links = h("nav", { "aria-label": "Screens" });
const namespaces = h("select", { id: "namespace" });
const status = h("span", { class: "status", role: "status" });
const banner = h("div", { class: "banner", role: "alert" });
const theme = h("button", { class: "quiet", click: () => setTheme(THEMES.indexOf(localStorage.theme) + 1) });

let page = new Page(about, here().params);
/** @type {EventSource | undefined} */
let events;
let trouble = "";

/** @param {number} index */
function setTheme(index) {
  localStorage.theme = document.documentElement.dataset.theme = THEMES[index % THEMES.length];
  fill(theme, `Theme: ${localStorage.theme}`);
}

async function show() {
  const { screen: name, params } = here();
  const screen = SCREENS.find((screen) => screen.name === name);
  const [old, opened] = [page, new Page(about, params)];
  old.close();
  page = opened;
  if (old.namespace !== page.namespace) listen();
  document.title = `${screen?.title ?? "Not found"} · plkb`;
  main.setAttribute("aria-busy", "true");
  drawLinks(name);
  const content = screen ? screen.draw(page) : empty("There is no such screen", "Choose one from the menu.");
  await Promise.race([page.loaded(), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
  if (page !== opened) return;
  const isNew = main.dataset.screen !== name;
  fill(main, content);
  Object.assign(main.dataset, { screen: name, address: location.hash });
  main.removeAttribute("aria-busy");
  if (isNew) scrollTo(0, 0);
  if (isNew || document.activeElement === document.body) main.focus({ preventScroll: true });
  listNamespaces();
}

/** @param {string} current */
function drawLinks(current) {
  fill(
    links,
    SCREENS.map(({ name, title, icon }, index) => {
      const attributes = {
        id: `to-${name}`,
        href: link(name),
        "aria-current": name === current && "page",
        "aria-keyshortcuts": index + 1,
      };
      const picture = svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: icon }));
      return h("a", attributes, picture, title, h("kbd", { "aria-hidden": "true" }, index + 1));
    }),
  );
}

async function listNamespaces() {
  const known = await page.schema().then(
    (schema) => schema.namespaces,
    () => [...namespaces.options].map((it) => it.value),
  );
  const names = [...new Set([...known, page.namespace])];
  if (names.join() !== [...namespaces.options].map((option) => option.value).join()) {
    fill(
      namespaces,
      names.map((name) => h("option", { value: name }, name)),
    );
  }
  namespaces.value = page.namespace;
}

/** A browser has few connections to one server, so a hidden tab gives up the one that it listens on. */
function listen() {
  events?.close();
  if (document.hidden) return;
  events = follow(page.namespace, (event) => {
    if ("error" in event) return showTrouble(event);
    trouble = "";
    fill(banner);
    fill(status, `Live · revision ${event.revision}`);
    page.refresh();
  });
}

/** @param {Fault} fault */
function showTrouble({ error, detail }) {
  if (trouble === error) return;
  trouble = error;
  fill(status, "Not connected");
  if (error === NO_SERVER) {
    fill(banner, h("strong", {}, "plkb ui has ended."), " Run it again, and open the address that it prints.");
  } else if (error === "daemon_unavailable") {
    const click = () => call("start").catch((thrown) => fill(banner, faultOf(thrown).detail));
    const start = about.can_start && h("button", { click }, "Start it");
    fill(banner, h("strong", {}, "The daemon is not running."), " This page carries on when it is back.", start);
  } else {
    fill(banner, detail);
  }
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTyping) {
    if (event.key === "Escape" && !document.querySelector("dialog")) main.focus({ preventScroll: true });
  } else if (/^[1-6]$/.test(event.key)) {
    go(link(SCREENS[Number(event.key) - 1].name));
  } else if (event.key === "/") {
    event.preventDefault();
    /** @type {HTMLElement | null} */ (main.querySelector("[data-start]"))?.focus();
  }
}

// For refused.html, which takes a bookmark of an earlier run to the present one.
localStorage.token = new URLSearchParams(location.search).get("token");
setTheme(Math.max(0, THEMES.indexOf(localStorage.theme)));
const logo = h("img", { src: new URL("icon.svg", import.meta.url).href, alt: "" });
const role = about.read_only
  ? h("span", { class: "tag" }, "read-only")
  : h("span", { class: "muted who" }, `Writing as ${about.agent}`);
fill(
  document.body,
  h(
    "aside",
    {},
    h("div", { class: "brand", title: about.directory }, logo, "plkb"),
    h("label", { class: "field" }, h("span", {}, "Namespace"), namespaces),
    links,
    h("footer", {}, status, role, theme),
  ),
  h("div", { class: "content" }, banner, main),
);
addEventListener("hashchange", show);
addEventListener("keydown", shortcut);
document.addEventListener("visibilitychange", listen);
namespaces.addEventListener("change", () => go(link(here().screen, { ns: namespaces.value })));
// A namespace that is made meanwhile causes no event in this one.
namespaces.addEventListener("focus", () => {
  page.refresh();
  listNamespaces();
});
setInterval(() => document.querySelectorAll("time").forEach((time) => fill(time, ago(time.dateTime))), CLOCK_MS);
show();
listen();
