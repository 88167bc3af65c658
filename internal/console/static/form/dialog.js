// Modal forms.

import { Failure, reasonOf } from "../core/api.js";
import { button, h } from "../core/dom.js";
import { readAgain } from "../core/reading.js";
import { FieldError } from "./field.js";
import { notify } from "./notice.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Outcome } from "./notice.js" */

let dialogsOpened = 0;

/**
 * Opens a form. A refusal is shown inside it, so that nothing typed is lost.
 * @param {{title: string, verb: string, danger?: boolean}} heading
 * @param {Child[]} content
 * @param {() => Promise<Outcome | undefined>} submit
 */
export function ask({ title, verb, danger }, content, submit) {
  const id = `dialog-title-${++dialogsOpened}`;
  const dialog = h("dialog", { "aria-labelledby": id });
  const refusal = h("p", { class: "refusal", role: "alert" });
  const confirm = h("button", { class: danger ? "danger" : "primary" }, verb);
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (confirm.hasAttribute("aria-disabled")) return;
    confirm.setAttribute("aria-disabled", "true"); // unlike disabled, it keeps the focus
    for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
    try {
      const outcome = await submit();
      if (outcome) notify(outcome);
      dialog.close();
    } catch (error) {
      if (dialog.open) refusal.textContent = pointOut(form, error);
      else notify({ tone: "bad", text: reasonOf(error) });
    }
    confirm.removeAttribute("aria-disabled");
    readAgain();
  };
  const close = button("Close", () => dialog.close());
  const footer = h("footer", {}, refusal, close, confirm);
  const form = h("form", { onsubmit, novalidate: true }, h("h2", { id }, title), ...content, footer);
  dialog.append(form);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return { dialog, confirm };
}

/** Marks the field that an error is about, and gives the error's text with that field's name. @param {HTMLFormElement} form @param {unknown} error */
function pointOut(form, error) {
  const named = error instanceof Failure && error.field && form.elements.namedItem(error.field);
  const control = error instanceof FieldError ? error.control : named;
  const text = reasonOf(error);
  if (!(control instanceof HTMLElement)) return text;
  control.setAttribute("aria-invalid", "true");
  control.focus();
  const label = control.getAttribute("aria-label") ?? "";
  return text.toLowerCase().startsWith(`${label.toLowerCase()} `)
    ? label + text.slice(label.length)
    : `${label}: ${text}`;
}

/**
 * Asks, on top of a form, before its submit destroys something. A no throws, which keeps the form open.
 * @param {{title: string, verb: string}} heading @param {string} warning
 * @returns {Promise<void>}
 */
export function agree(heading, warning) {
  return new Promise((resolve, reject) => {
    const { dialog } = ask({ ...heading, danger: true }, [h("p", {}, warning)], async () => {
      resolve();
      return undefined;
    });
    dialog.addEventListener("close", () => reject(new Error("Nothing was changed.")));
  });
}
