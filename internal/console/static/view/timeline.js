// What has happened to a message, in order: its send, each try, and where it is now.

import { h, svg } from "../core/dom.js";
import { counted, dateAndTime, fineSpan, relative, worded } from "../core/format.js";
import { link } from "./parts.js";

/** @import { Child } from "../core/dom.js" */
/** @typedef {{tone: string, at?: string, seconds?: number, text: Child[], error?: string}} Step */

/** A bar is this much of the whole at least, so that a short try shows. */
const leastShare = 0.012;

/** @param {string | undefined} outcome */
export function toneOf(outcome) {
  if (outcome === "deleted") return "good";
  if (outcome === "timed_out" || outcome === "expired" || outcome === "dropped") return "warn";
  return ["released", "rejected", "dead_lettered", "damaged"].includes(outcome ?? "") ? "bad" : "note";
}

/** @param {Try[]} tries @returns {Step[]} */
function stepsOfTries(tries) {
  return tries.flatMap((one, i) => {
    const before = tries[i - 1];
    const missing = before ? one.attempt - before.attempt - 1 : 0;
    const waited =
      before && missing === 0 && (Date.parse(one.started_at) - Date.parse(before.started_at)) / 1000 - before.duration;
    const ending = one.outcome ? `${worded(one.outcome).toLowerCase()} after` : "running for";
    const text = [
      h("b", {}, `Try ${one.attempt}`),
      one.worker && ` by ${one.worker}`,
      `: ${ending} ${fineSpan(one.duration)}`,
      typeof waited === "number" && waited >= 0.001 && h("span", { class: "quiet" }, ` · waited ${fineSpan(waited)}`),
    ];
    const step = { tone: toneOf(one.outcome), at: one.started_at, seconds: one.duration, text, error: one.error };
    return missing > 0
      ? [{ tone: "quiet", text: [`${counted(missing, "more attempt")}, not remembered`] }, step]
      : [step];
  });
}

/** @param {Message} message @returns {Step} */
function present({ state, outcome = "finished", finished_at, ready_at, deadline, exhausted }) {
  if (state === "finished") return { tone: toneOf(outcome), at: finished_at, text: [h("b", {}, worded(outcome))] };
  if (exhausted) return { tone: "bad", text: ["Out of attempts, and waits for room in a dead-letter queue"] };
  if (state === "delayed") return { tone: "quiet", text: [`Delayed, and ready ${relative(ready_at ?? "")}`] };
  return {
    tone: "quiet",
    text: [state === "ready" ? "Ready" : `In flight, with its deadline ${relative(deadline ?? "")}`],
  };
}

/** @param {Message} message */
export function timeline(message) {
  const { sent_at, arrived_at, source, attempts, tries = [], last_error } = message;
  /** @type {Step[]} */
  const steps = [
    { tone: "quiet", at: sent_at ?? arrived_at, text: [sent_at ? "Sent" : "Arrived"] },
    ...stepsOfTries(tries),
  ];
  if (tries.length === 0 && attempts > 0) {
    steps.push({
      tone: "quiet",
      text: [`${counted(attempts, "attempt")}. Only a queue with a history remembers each.`],
      error: last_error,
    });
  }
  if (source && arrived_at) {
    const later = steps.findIndex(({ at }, i) => i > 0 && at && Date.parse(at) > Date.parse(arrived_at));
    steps.splice(later < 0 ? steps.length : later, 0, {
      tone: "bad",
      at: arrived_at,
      text: ["Dead-lettered from ", link("queues", source)],
    });
  }
  steps.push(present(message));

  const times = steps.flatMap(({ at, seconds = 0 }) => (at ? [Date.parse(at), Date.parse(at) + 1000 * seconds] : []));
  const [start, length] = [Math.min(...times), Math.max(1, Math.max(...times) - Math.min(...times))];
  const items = steps.map(({ tone, at, seconds = 0, text, error }) => {
    const width = Math.max(leastShare, (1000 * seconds) / length);
    const bar = at && svg("rect", { x: Math.min(1 - width, (Date.parse(at) - start) / length), width, height: 1 });
    return h(
      "li",
      { class: `step ${tone}` },
      h("time", { datetime: at }, at && dateAndTime(at)),
      h("div", {}, h("p", {}, ...text), error && h("code", { class: "error" }, error)),
      at && svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, bar),
    );
  });
  return h("ol", { class: "timeline", "aria-label": "Timeline" }, items);
}
