// Calls to plkb-ui. Every address is relative to this file's, which holds the token.

/** @import { Calls, Fault } from "./replies.js" */

export class Failure extends Error {
  /** @param {Fault} fault */
  constructor(fault) {
    super(fault.detail);
    this.fault = fault;
  }
}

export const NO_SERVER = "no_server";

/**
 * @template {keyof Calls} N
 * @param {N} name
 * @param {object} given
 * @param {{namespace?: string, signal?: AbortSignal}} options
 * @returns {Promise<Calls[N]>}
 */
export async function call(name, given = {}, { namespace, signal } = {}) {
  const body = JSON.stringify({ name, namespace, arguments: given });
  const reply = await fetch(new URL("call", import.meta.url), { method: "POST", body, signal })
    .then((response) => response.json())
    .catch(() => ({ error: NO_SERVER, detail: "plkb ui does not answer" }));
  if (reply.error) throw new Failure(reply);
  return reply;
}

/**
 * @param {unknown} thrown
 * @returns {Fault}
 */
export function faultOf(thrown) {
  if (thrown instanceof Failure) return thrown.fault;
  reportError(thrown);
  return { error: "internal_error", detail: String(thrown) };
}

/**
 * Tells of a namespace's revision now and after each change, or of why it cannot.
 * @param {string} namespace
 * @param {(event: {revision: number} | Fault) => void} listener
 */
export function follow(namespace, listener) {
  const events = new EventSource(new URL(`changes/${encodeURIComponent(namespace)}`, import.meta.url));
  events.onmessage = (message) => listener(JSON.parse(message.data));
  events.onerror = () => listener({ error: NO_SERVER, detail: "plkb ui has ended" });
  return events;
}
