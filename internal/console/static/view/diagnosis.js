// Shows what the broker has found, with the workers' own error and the buttons that mend it.

import { hrefOf } from "../core/address.js";
import { call } from "../core/api.js";
import { catalogs } from "../core/catalog.js";
import { button, h, redraw } from "../core/dom.js";
import { clip, span } from "../core/format.js";
import { read, turn } from "../core/reading.js";
import { may, maySomewhere } from "../core/rights.js";
import { redrive, stopTask } from "../form/bulk.js";
import { setGroupPaused } from "../form/group.js";
import { setPaused, subscribe } from "../form/queue.js";
import { editSettings, labelOf } from "../form/settings.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Track } from "../core/track.js" */

export const severity = { note: 1, warning: 2, critical: 3 };
export const tones = { note: "note", warning: "warn", critical: "bad" };

/** @type {Record<string, string>} */
const outlookTones = {
  keeping_up: "good",
  working: "good",
  draining: "good",
  partly_stuck: "warn",
  steady: "warn",
  stalled: "warn",
  growing: "bad",
};

const errorFreshTurns = 5;
const errorSampleSize = 3;
const errorLength = 300;

/** A redrive's failure is past, so nothing mends it. The tab remembers having seen it. @param {Track} track */
const dismissal = ({ name, info }) => `vowq.dismissed ${name} ${info.redrives?.[0]?.id} ${info.replays?.[0]?.id}`;

/** @param {Track} track */
export const findingsOf = (track) =>
  (track.info.diagnosis?.findings ?? []).filter(
    ({ code }) => code !== "redrive_incomplete" || !sessionStorage.getItem(dismissal(track)),
  );

/** Green says that all is well, so any finding takes it away. @param {Track} track */
export function outlook(track) {
  const { code = "", text = "–", window = 0 } = track.info.diagnosis?.outlook ?? {};
  const tone = outlookTones[code] === "good" && findingsOf(track).length > 0 ? undefined : outlookTones[code];
  const title = window > 0 ? `${text}, judged by the last ${span(window)}` : text;
  return h("span", { class: `forecast ${tone ?? "quiet"}`, title }, text);
}

/** Peeks at a few of the messages that a finding is about. @param {Track} track @param {State} state */
function lastError({ path, name }, state) {
  if (!may("receive", name)) return undefined;
  const query = { state, limit: errorSampleSize };
  /** @type {(signal: AbortSignal, before?: string) => Promise<string>} */
  const load = async (signal, before = "") => {
    /** @type {Peeked} */
    const { messages } = await call("GET", [...path, "messages"], { query, signal });
    return messages.findLast((message) => message.last_error)?.last_error ?? before; // they may all be running again
  };
  return read(["last error", path, state], load, Math.floor(turn() / errorFreshTurns)).value;
}

/** @param {Track} track @param {Finding} finding @param {Node} [subject] names the queue, where the page does not */
export function findingCard(track, finding, subject) {
  const error = finding.errors_in && lastError(track, finding.errors_in);
  return h(
    "li",
    {
      class: `finding ${tones[finding.level]}`,
      "data-key": [track.name, finding.code, finding.group, finding.schedule].join(" "),
    },
    h(
      "div",
      { class: "account" },
      h("h3", {}, subject, h("span", {}, finding.title)),
      h("p", {}, finding.text, " ", h("span", { class: "advice" }, finding.advice)),
      error && h("p", { class: "error" }, "Last error: ", h("code", {}, clip(error, errorLength))),
    ),
    h(
      "div",
      { class: "tools" },
      ...places(track, finding),
      ...(may("admin", track.name) ? remedies(track, finding) : []),
    ),
  );
}

/** Where to look next. @param {Track} track @param {Finding} finding @returns {Child[]} */
function places(track, { code, group, queue, schedule, errors_in }) {
  const { kind, name } = track;
  const way = (/** @type {string} */ label, /** @type {string} */ href) =>
    h("a", { class: "button", href, "data-key": label }, label);
  const dismiss = () => {
    sessionStorage.setItem(dismissal(track), "yes");
    redraw();
  };
  const isFull =
    code === "subscriber_full" || (code === "cannot_dead_letter" && catalogs.queues.tracks.has(queue ?? ""));
  return [
    errors_in && may("receive", name) && way("See the errors", hrefOf(kind, name, { tab: "errors" })),
    group && kind === "queues" && way("See the group", hrefOf(kind, name, { tab: "groups", group })),
    code === "giving_up" && way("See dead letters", hrefOf(kind, name, { tab: "dead" })),
    queue && isFull && way("See the queue", hrefOf("queues", queue)),
    schedule && maySomewhere("admin") && way("See the schedule", hrefOf("schedules", schedule)),
    code === "redrive_incomplete" && button("Dismiss", dismiss),
  ];
}

/** @param {Track} track @param {Finding} finding @returns {Child[]} */
function remedies(track, { code, setting, group, queue }) {
  switch (code) {
    case "paused":
    case "ungrouped_paused":
      return [button("Resume", () => setPaused(track, false))];
    case "group_paused":
      return [group && button("Resume the group", () => setGroupPaused(track, { name: group }, false))];
    case "work_failing":
      return [!track.info.settings.paused && button("Pause", () => setPaused(track, true))];
    case "holds_dead_letters":
    case "redrive_incomplete":
      return [button("Redrive…", () => redrive(track.path))];
    case "redrive_running":
      return [button("Stop the redrive", () => stopTask("redrive", track.path))];
    case "no_subscriptions":
      return [may("receive", track.name) && button("Subscribe a queue…", () => subscribe(track))];
    default: {
      const label = !group && !(queue && track.kind === "topics") && labelOf(setting);
      return [
        label && button(`Change ${label.replace(/^./, (c) => c.toLowerCase())}…`, () => editSettings(track, setting)),
      ];
    }
  }
}
