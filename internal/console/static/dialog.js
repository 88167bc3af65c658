// Modal forms, their fields, and the notice that says how an action went.

import { reasonOf } from "./api.js";
import { announceChange, button, byID, h, show } from "./dom.js";

/** @import { Child, Properties } from "./dom.js" */

const noticeMs = 6000;
let noticeTimer = 0;
let dialogsOpened = 0;

/** A failure stays until it is dismissed. @param {string} text */
export function notify(text, failed = false) {
  const clear = () => show(byID("notice"));
  show(byID("notice"), h("p", { class: failed ? "bad" : "good" }, text, failed && button("Dismiss", clear)));
  clearTimeout(noticeTimer);
  if (!failed) noticeTimer = setTimeout(clear, noticeMs);
}

/**
 * Opens a form. A refusal is shown inside it, so that nothing typed is lost.
 * @param {{title: string, verb: string, danger?: boolean}} heading
 * @param {Child[]} content
 * @param {() => Promise<string>} submit gives the notice, if any
 */
export function ask({ title, verb, danger }, content, submit) {
  const id = `dialog-title-${++dialogsOpened}`;
  const dialog = h("dialog", { "aria-labelledby": id });
  const refusal = h("p", { class: "refusal", role: "alert" });
  const confirm = h("button", { class: danger ? "danger" : "primary" }, verb);
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      const notice = await submit();
      if (notice) notify(notice);
      dialog.close();
    } catch (error) {
      if (dialog.open) refusal.textContent = reasonOf(error);
      else notify(reasonOf(error), true);
    }
    confirm.disabled = false;
    announceChange();
  };
  const footer = h(
    "footer",
    {},
    refusal,
    button("Close", () => dialog.close()),
    confirm,
  );
  const form = h("form", { onsubmit }, h("h2", { id }, title), ...content, footer);
  dialog.append(form);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks, on top of a form, before its submit destroys something. A no throws, which keeps the form open.
 * @param {{title: string, verb: string}} heading @param {string} warning
 * @returns {Promise<void>}
 */
export function agree(heading, warning) {
  return new Promise((resolve, reject) => {
    const dialog = ask({ ...heading, danger: true }, [h("p", {}, warning)], async () => {
      resolve();
      return "";
    });
    dialog.addEventListener("close", () => reject(new Error("Nothing was changed.")));
  });
}

/** @param {string} name @param {Properties} [properties] */
export const input = (name, properties) =>
  h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...properties });

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export const field = (label, control, hint) =>
  h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));

/** @param {HTMLInputElement} control @param {string} label */
export function numberIn(control, label) {
  const value = Number(control.value);
  if (!Number.isFinite(value)) throw new Error(`${label} takes a number, not “${control.value}”.`);
  return value;
}

/**
 * The broker would take a bare 7 for seconds, where a person may well mean days.
 * @param {HTMLInputElement} control @param {string} label
 */
export function durationIn(control, label) {
  if (!/^\s*(0\s*|(\d+(\.\d+)?\s*(d|h|ms|m|s)\s*)+)$/.test(control.value)) {
    throw new Error(`${label} takes a time with its unit, such as 30s, 5m, 12h or 7d, not “${control.value}”.`);
  }
  return control.value.replace(/\s/g, "");
}

/**
 * Rows of names and values. changes() gives what was edited, with null for a name that went.
 * @param {string} noun @param {Record<string, string>} initial
 */
export function pairEditor(noun, initial) {
  /** @type {{was: string, name: HTMLInputElement, value: HTMLTextAreaElement}[]} */
  const rows = [];
  const list = h("div", { class: "pairs" });
  const add = (was = "", text = "") => {
    const name = input(`${noun}-name`, { value: was, placeholder: "name", "aria-label": `Name of the ${noun}` });
    const value = h("textarea", { name: `${noun}-value`, rows: 1, "aria-label": `Value of the ${noun}` }, text);
    rows.push({ was, name, value });
    list.append(name, value);
    return name;
  };
  for (const [name, text] of Object.entries(initial)) add(name, text);
  // A control normalises line ends, so an edit is told from what it first showed.
  const shown = rows.map(({ name, value }) => [name.value, value.value]);
  return {
    element: h(
      "div",
      {},
      list,
      button(`Add ${noun}`, () => add().focus()),
    ),
    changes() {
      const edited = rows.filter(({ name, value }, i) => name.value !== shown[i]?.[0] || value.value !== shown[i][1]);
      return Object.fromEntries([
        ...edited.filter(({ was }) => was).map(({ was }) => [was, null]),
        ...edited.filter(({ name }) => name.value).map(({ name, value }) => [name.value, value.value]),
      ]);
    },
  };
}
