// A finding on the screen, with the workers' own error and a button that mends it.

import * as actions from "./action.js";
import { call } from "./api.js";
import { button, h, hrefOf } from "./dom.js";
import { clip } from "./format.js";
import { editSettings, labelOf } from "./settings.js";
import { now } from "./track.js";

/** @import { Finding, Fix } from "./finding.js" */
/** @import { Track } from "./track.js" */

const errorFreshSeconds = 10;
const errorSampleSize = 3;
const errorLength = 300;

/** @param {Track} track @param {Finding} finding @param {Node} [subject] names the queue, where the page does not */
export function advice(track, finding, subject) {
  const error = finding.errorsIn && clip(track.lastError.text, errorLength);
  return h(
    "li",
    { class: `finding ${finding.tone}`, "data-key": `${track.info.name} ${finding.title}` },
    h(
      "div",
      {},
      h("h3", {}, subject, h("span", {}, finding.title)),
      h("p", {}, finding.text),
      error && h("p", { class: "error" }, "Last error: ", h("code", {}, error)),
    ),
    finding.fix && remedy(track, finding.fix),
  );
}

/** @param {Track} track @param {Fix} fix */
function remedy(track, fix) {
  switch (fix) {
    case "pause":
      return button("Pause", () => actions.setPaused(track, true));
    case "resume":
      return button("Resume", () => actions.setPaused(track, false));
    case "redrive":
      return button("Redrive…", () => actions.redrive(track));
    case "stop-redrive":
      return button("Stop the redrive", () => actions.stopRedrive(track));
    case "subscribe":
      return button("Subscribe a queue…", () => actions.subscribe(track));
    case "dead-letters":
      return h("a", { class: "button", href: hrefOf("queues", track.info.settings.dead_letter) }, "See dead letters");
    default:
      return button(`Change ${labelOf(fix.setting).toLowerCase()}…`, () => editSettings(track, fix.setting));
  }
}

/** Peeks at a few of the messages that a finding is about. @param {Track} track @param {Finding[]} findings */
export async function readLastError(track, findings) {
  const state = findings.find((finding) => finding.errorsIn)?.errorsIn;
  if (!state || now() - track.lastError.at < errorFreshSeconds) return;
  /** @type {Peeked | undefined} */
  const peeked = await call("GET", [track.kind, track.info.name, "messages"], {
    query: { state, limit: errorSampleSize },
  }).catch(() => undefined); // the finding stands without it, and a narrow key may not peek
  track.lastError = { text: peeked?.messages.findLast((m) => m.last_error)?.last_error ?? "", at: now() };
}
