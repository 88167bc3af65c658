// The address holds all that says what is on the screen, as in #/queues/mail?tab=history,
// so a reload, a link and the Back button all lead to the same view.

import { redraw } from "./dom.js";

/** @typedef {Kind | "schedules" | "cluster"} Section */
/** An empty value removes its parameter. @typedef {Record<string, string | string[]>} View */

/** @type {Section[]} */
const sections = ["queues", "topics", "schedules", "cluster"];

export function address(hash = location.hash) {
  const [path, ...query] = hash.split("?");
  const [, section, name = ""] = path.split("/");
  return {
    hash: hash || "#/queues",
    section: sections.find((known) => known === section) ?? "queues",
    // Unlike decodeURIComponent, this does not throw on an address that was cut short.
    name: new URLSearchParams(`n=${name}`).get("n") ?? "",
    query: new URLSearchParams(query.join("?")),
  };
}

/** @param {string} name */
export const parameter = (name) => address().query.get(name) ?? "";

/** @param {Section} section @param {string} name @param {View} view */
export function hrefOf(section, name = "", view = {}, query = new URLSearchParams()) {
  for (const [key, values] of Object.entries(view)) {
    query.delete(key);
    for (const value of [values].flat()) if (value) query.append(key, value);
  }
  return `#/${section}${name && `/${encodeURIComponent(name)}`}${query.size > 0 ? `?${query}` : ""}`;
}

/** The present address with some parameters changed. @param {View} view */
export function hrefWith(view) {
  const { section, name, query } = address();
  return hrefOf(section, name, view, query);
}

/** @param {View} view */
export function go(view) {
  location.hash = hrefWith(view);
}

/** Is go for small steps, such as a typed letter, that the Back button should not retrace. @param {View} view */
export function adjust(view) {
  history.replaceState(null, "", hrefWith(view));
  redraw(true);
}
