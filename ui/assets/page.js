// What a screen is given: its parameters, its calls, and regions that follow the knowledge base.

/** @import { About, Calls, Schema } from "./replies.js" */
/** @import { Child } from "./dom.js" */
/** @import { Params } from "./route.js" */
import { NO_SERVER, call, faultOf } from "./api.js";
import { fill, h } from "./dom.js";
import { failure } from "./parts.js";

/** A region rests this many times as long as its last load took, so that an open page leaves the daemon to agents. */
const REST_FACTOR = 4;
const LEAST_REST_MS = 250;

export class Page {
  #closing = new AbortController();
  /** @type {(() => void)[]} */
  #regions = [];
  /** @type {Promise<void>[]} */
  #firstLoads = [];
  /** @type {Promise<Schema> | undefined} */
  #schema;
  /** @type {Map<Element, string>} The error that each region shows. One that several meet is shown once. */
  #errors = new Map();

  /**
   * @param {About} about
   * @param {Params} params
   */
  constructor(about, params) {
    this.about = about;
    this.params = params;
    this.namespace = params.ns || about.namespace;
  }

  /**
   * A call that is cancelled when the screen is left.
   * @template {keyof Calls} N
   * @param {N} name
   * @param {object} given
   */
  call(name, given = {}) {
    return call(name, given, { namespace: this.namespace, signal: this.#closing.signal });
  }

  /** Asked for once after each change, however many regions need it. */
  schema() {
    return (this.#schema ??= this.call("schema"));
  }

  /**
   * An element that shows what `load` gives, now and after each change.
   * @template T
   * @param {() => Promise<T>} load
   * @param {(loaded: T) => Child} draw
   */
  live(load, draw) {
    const element = h("div", { class: "region", "aria-busy": "true" });
    let [shown, isLoading, isStale] = ["", false, false];
    const update = async () => {
      try {
        this.#errors.delete(element);
        const loaded = await load();
        const text = JSON.stringify(loaded);
        if (text !== shown) fill(element, draw(loaded));
        shown = text;
      } catch (thrown) {
        const fault = faultOf(thrown);
        // The banner tells of these two, and what was last known stays in view.
        if (shown && [NO_SERVER, "daemon_unavailable"].includes(fault.error)) return;
        const isTold = [...this.#errors.values()].includes(fault.detail);
        if (!isTold) this.#errors.set(element, fault.detail);
        fill(element, !isTold && failure(fault));
        shown = "";
      } finally {
        element.removeAttribute("aria-busy");
      }
    };
    const refresh = async () => {
      isStale = isLoading;
      if (isLoading || this.#closing.signal.aborted) return;
      isLoading = true;
      const began = performance.now();
      await update();
      const rest = Math.max(LEAST_REST_MS, REST_FACTOR * (performance.now() - began));
      setTimeout(() => {
        isLoading = false;
        if (isStale) refresh();
      }, rest);
    };
    this.#regions.push(refresh);
    this.#firstLoads.push(refresh());
    return element;
  }

  loaded() {
    return Promise.all(this.#firstLoads);
  }

  refresh() {
    this.#schema = undefined;
    this.#regions.forEach((refresh) => refresh());
  }

  close() {
    this.#closing.abort();
  }
}
