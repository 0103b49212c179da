// Addresses. All that a screen shows follows from the part after the #, so that it can be bookmarked.

/** @typedef {Record<string, string>} Params */
/** @typedef {Record<string, string | number | undefined>} Changes */

export function here() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { screen: path || "overview", params: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/**
 * The address of a screen in the present namespace.
 * @param {string} screen
 * @param {Changes} params Empty ones are left out.
 */
export function link(screen, params = {}) {
  const given = Object.entries({ ns: here().params.ns, ...params }).filter(([, value]) => value);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#/${screen}${query && "?"}${query}`;
}

/**
 * The present address with some of its parameters changed.
 * @param {Changes} changes
 */
export function changed(changes) {
  const { screen, params } = here();
  return link(screen, { ...params, ...changes });
}

/**
 * Opens an address, also if it is the present one.
 * @param {string} address
 */
export function go(address) {
  if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}

/**
 * A parameter that counts something: 0 unless it is a whole number.
 * @param {string | undefined} text
 */
export function whole(text) {
  return /^\d{1,15}$/.test(text ?? "") ? Number(text) : 0;
}
