// Small pieces that several pages share.

import { address, adjust, go, hrefOf, parameter } from "../core/address.js";
import { reasonOf } from "../core/api.js";
import { button, h, input } from "../core/dom.js";
import { count } from "../core/format.js";

/** @import { Section } from "../core/address.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { Reading } from "../core/reading.js" */

/** @param {Section} section @param {string} name */
export const link = (section, name) => h("a", { class: "name", href: hrefOf(section, name), title: name }, name);

/** @param {string} tone @param {string} text */
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);

/** @param {string} title @param {Child[]} content */
export const panel = (title, ...content) =>
  h("section", { class: "panel padded", "data-key": title }, h("h2", {}, title), ...content);

/** @param {Child[]} content */
export const blank = (...content) => h("p", { class: "blank" }, ...content);

/** Stands where something has not been read yet. @param {Reading<unknown>} reading */
export const awaited = ({ failure }) => blank(failure ? reasonOf(failure) : "Reading…");

/** Terms and their values; a term without one is left out. @param {[string, Child][]} pairs @param {string} style */
export function definitions(pairs, style) {
  const given = pairs.filter(([, value]) => value !== undefined && value !== false);
  const rows = given.map(([term, value]) => h("div", { "data-key": term }, h("dt", {}, term), h("dd", {}, value)));
  return rows.length > 0 && h("dl", { class: style }, rows);
}

/** @param {string} label @param {string} href @param {boolean} current @param {string} [key] if its label changes */
export const tab = (label, href, current, key = label) =>
  h("a", { class: "tab", href, "data-key": key, "aria-current": current && "true" }, label);

/**
 * @template Row
 * @typedef {{label: string, style: string, cell: (row: Row) => Child, head?: HTMLElement}} Column
 */

/**
 * On a narrow screen each row becomes a card, whose cells show their labels.
 * @template Row
 * @param {string} label @param {Column<Row>[]} columns @param {Row[]} rows @param {(row: Row) => string} keyOf
 */
export function table(label, columns, rows, keyOf) {
  const head = columns.map(({ label, style, head }) => head ?? h("th", { class: style, scope: "col" }, label));
  const lines = rows.map((row) => {
    const cells = columns.map(({ label, style, cell }) => h("td", { class: style, "data-label": label }, cell(row)));
    return h("tr", { "data-key": keyOf(row) }, cells);
  });
  return h("table", { class: "list", "aria-label": label }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, lines));
}

/** Narrows a list as it is typed into. @param {string} name of its parameter @param {string} label @param {string} page the parameter that it resets */
export function filterBox(name, label, page) {
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    adjust({ [name]: target.value, [page]: "" });
  return input(name, { type: "search", value: parameter(name), placeholder: label, "aria-label": label, oninput });
}

/** @param {(() => void) | false} previous @param {(() => void) | false} next @param {Child} [position] */
function pager(previous, next, position) {
  const step = (/** @type {string} */ label, /** @type {(() => void) | false} */ turn) =>
    button(label, turn || (() => {}), { disabled: !turn, "data-repeats": true });
  return h("nav", { class: "pager", "aria-label": "Pages" }, position, step("Previous", previous), step("Next", next));
}

/**
 * One page of a list that the console has whole.
 * @template Item
 * @param {Item[]} items @param {number} size @param {string} name of the parameter
 */
export function pageOf(items, size, name) {
  const last = Math.ceil(items.length / size);
  const page = Math.max(1, Math.min(last, Number.parseInt(parameter(name), 10) || 1));
  const [start, end] = [(page - 1) * size, Math.min(page * size, items.length)];
  const to = (/** @type {number} */ n) => () => go({ [name]: n > 1 ? String(n) : "" });
  const position = h("span", { class: "quiet" }, `${count(start + 1)}–${count(end)} of ${count(items.length)}`);
  return {
    shown: items.slice(start, end),
    pager: last > 1 && pager(page > 1 && to(page - 1), page < last && to(page + 1), position),
  };
}

/** The pages of one of the broker's listings. The address holds where each page up to this one starts. @param {string} name */
export function trailOf(name) {
  const trail = address().query.getAll(name);
  return {
    after: trail.at(-1) ?? "",
    /** @param {string | undefined} next */
    pager: (next) =>
      (trail.length > 0 || Boolean(next)) &&
      pager(
        trail.length > 0 && (() => go({ [name]: trail.slice(0, -1) })),
        next ? () => go({ [name]: [...trail, next] }) : false,
      ),
  };
}
