// A form's fields, and the reading of what is typed into them.

import { codeOf, reasonOf } from "../core/api.js";
import { h } from "../core/dom.js";
import { sizeUnits } from "../core/format.js";

/** @import { Child } from "../core/dom.js" */
/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

export const putBack = "The config file puts this back at the next start or reload.";

/** The dialog puts the field's name before its message. */
export class FieldError extends Error {
  /** @param {Control} control @param {string} message */
  constructor(control, message) {
    super(message);
    this.control = control;
  }
}

/** @param {Control} control @param {string} rest of a sentence that starts with the field's name */
export const refusal = (control, rest) => new FieldError(control, `${control.getAttribute("aria-label")} ${rest}`);

/**
 * Lays the broker's refusals of some kinds at one field's door.
 * @param {Control} control @param {string[]} codes
 * @returns {(error: unknown) => never}
 */
export const blame =
  (control, ...codes) =>
  (error) => {
    throw codes.includes(codeOf(error)) ? new FieldError(control, reasonOf(error)) : error;
  };

/** @param {string} label @param {Control} control @param {string} [hint] @param {boolean} [declared] in the config file */
export function field(label, control, hint, declared) {
  control.setAttribute("aria-label", label);
  if (hint) control.setAttribute("aria-description", hint);
  const style = control.type === "checkbox" ? "field flag" : "field";
  return h(
    "label",
    { class: style },
    h("span", {}, label),
    control,
    hint && h("small", { class: "quiet" }, hint),
    declared && declaredNote(),
  );
}

export const declaredNote = (text = putBack) => h("small", { class: "declared" }, text);

/** @param {Child[]} children */
export const fields = (...children) => h("div", { class: "fields" }, ...children);

/** @param {string} name @param {[string, string][]} choices values and their labels @param {string} [chosen] */
export function select(name, choices, chosen) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", { name }, options);
}

/** @param {HTMLInputElement} control */
export const isEdited = (control) =>
  control.type === "checkbox"
    ? control.checked !== control.defaultChecked
    : control.value.trim() !== control.defaultValue;

/** @param {Control} control */
export const isBlank = (control) => control.value.trim() === "";

/** @param {Control} control */
export function required(control) {
  if (isBlank(control)) throw refusal(control, "is empty.");
  return control.value.trim();
}

/** The name of a queue, topic or schedule. @param {Control} control */
export function nameIn(control) {
  const name = required(control);
  if (!/^[\w.:#-]{1,256}$/.test(name)) throw refusal(control, "takes up to 256 letters, digits and _ - . : #");
  return name;
}

/** A comma only parts thousands: 1,5 is refused rather than taken for 15. */
const number = String.raw`([1-9]\d{0,2}(?:,\d{3})+|\d*)(\.\d+)?`;

/** @param {Control} control @param {string} unit a pattern @returns {[number, string]} NaN if it is no number */
function amountIn(control, unit) {
  const [, whole = "", fraction = "", given = ""] =
    control.value.trim().match(new RegExp(`^${number}\\s*(${unit})?$`, "i")) ?? [];
  return [Number.parseFloat(whole.replaceAll(",", "") + fraction), given];
}

/** @param {Control} control */
export function countIn(control) {
  const [n] = amountIn(control, "");
  if (!Number.isSafeInteger(n)) throw refusal(control, `takes a whole number, not “${control.value}”.`);
  return n;
}

/** @param {Control} control */
export function rateIn(control) {
  const [n] = amountIn(control, "/s");
  if (!(n === 0 || (n >= 0.001 && n <= 1e6))) {
    throw refusal(control, `takes a number from 0.001 to 1,000,000, not “${control.value}”.`);
  }
  return n;
}

/** @param {Control} control */
export function sizeIn(control) {
  const [n, unit] = amountIn(control, `${sizeUnits.join("|")}|bytes`);
  const power = sizeUnits.findIndex((known) => known.toLowerCase() === unit.toLowerCase());
  const bytes = Math.ceil(n * 1024 ** Math.max(power, 0));
  if (!Number.isSafeInteger(bytes)) {
    throw refusal(control, `takes bytes, KiB, MiB, GiB or TiB, such as 1 MiB, not “${control.value}”.`);
  }
  return bytes;
}

const unitSeconds = { d: 86_400, h: 3600, m: 60, s: 1, ms: 0.001 };
/** No setting or delay is longer than this. */
const longestDays = 3650;

/** In seconds. The broker would take a bare 7 for seconds, where a person may well mean days. @param {Control} control */
export function durationIn(control, days = longestDays) {
  const text = control.value.toLowerCase();
  if (!/^\s*(0\s*|(\d+(\.\d+)?\s*(d|h|ms|m|s)\s*)+)$/.test(text)) {
    throw refusal(control, `takes a time with its unit, such as 30s, 5m, 12h or 7d, not “${control.value}”.`);
  }
  let seconds = 0;
  for (const [, amount, unit] of text.matchAll(/([\d.]+)\s*(d|h|ms|m|s)/g)) {
    seconds += Number(amount) * unitSeconds[/** @type {keyof unitSeconds} */ (unit)];
  }
  if (seconds > days * unitSeconds.d) throw refusal(control, `is at most ${days}d.`);
  return seconds;
}
