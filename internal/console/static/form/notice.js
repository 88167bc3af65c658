// Says how an action went.

import { reasonOf } from "../core/api.js";
import { button, byID, h } from "../core/dom.js";
import { readAgain } from "../core/reading.js";

/**
 * Text alone is a success. A warning says that less happened than was asked for.
 * @typedef {string | {tone: "note" | "warn" | "bad", text: string}} Outcome
 */

const noticeMs = 6000;
const mostNotices = 4;
/** The actions that have had no answer yet. @type {Set<string>} */
const pending = new Set();

/** @param {string} text @returns {Outcome} */
export const warning = (text) => ({ tone: "warn", text });

/** What is not a success stays until it is dismissed. @param {Outcome} outcome */
export function notify(outcome) {
  const { tone, text } = typeof outcome === "string" ? { tone: "good", text: outcome } : outcome;
  const notice = h("p", { class: tone }, h("span", {}, text));
  notice.append(button("Dismiss", () => notice.remove()));
  if (tone === "good") setTimeout(() => notice.remove(), noticeMs);
  // They stand on the window's lower edge, so one that comes or goes at the top moves no other.
  const list = byID("notice");
  for (const [i, old] of [...list.children].entries()) {
    if (old.matches(".good") || old.textContent === notice.textContent || i >= mostNotices - 1) old.remove();
  }
  list.prepend(notice);
  return notice;
}

/**
 * Does what needs no form, once however often it is asked for meanwhile.
 * @param {string[]} subject @param {() => Promise<Outcome>} action
 */
export async function perform(subject, action) {
  const key = JSON.stringify(subject);
  if (pending.has(key)) return;
  pending.add(key);
  notify(await action().catch((error) => ({ tone: "bad", text: reasonOf(error) })));
  pending.delete(key);
  readAgain();
}
