// Explains a queue or topic in words. Each rule names one cause, and what to
// do about it.

import { catalogs } from "./catalog.js";
import { count, counted, duration, rate, size, span } from "./format.js";

/** @import { Track } from "./track.js" */

/**
 * @typedef {object} Finding
 * @property {keyof typeof severity} tone
 * @property {string} title
 * @property {string} text
 * @property {Fix} [fix]
 * @property {State} [errorsIn] where the messages are whose last error says more
 */
/** @typedef {"pause" | "resume" | "redrive" | "stop-redrive" | "subscribe" | "dead-letters" | {setting: keyof Settings}} Fix */
/** @typedef {(track: Track, info: Info) => Finding | undefined} Rule */

export const severity = { note: 1, warn: 2, bad: 3 };

/** Rare events stay on the screen for this long. */
const recentSeconds = 60;
/** With no delivery for this long, receivers are gone rather than between calls. */
const silentSeconds = 10;
/** A limit is reached at this share of it, since use dips between deliveries. */
const nearly = 0.9;
/** The share of attempts that may fail without a word. */
const tolerated = 0.1;
const most = 0.5;

/** @param {Track} track @param {Counter} counter */
const recently = (track, counter) => track.rise(counter, recentSeconds);

/** @param {Track} track */
const lately = (track) => `in the last ${span(track.interval(recentSeconds).seconds)}`;

/** @type {Rule} */
function paused(track, info) {
  if (!info.settings.paused) return;
  const text = `It takes sends but delivers nothing, and holds ${counted(track.backlog, "message")}.`;
  return { tone: track.backlog > 0 ? "warn" : "note", title: "Paused", text, fix: "resume" };
}

/** @type {Rule} */
function full(track, { settings, bytes, ephemeral }) {
  const refused = recently(track, "refused_sends");
  const byCount = settings.max_messages > 0 && track.backlog >= settings.max_messages * (refused ? nearly : 1);
  const byBytes = settings.max_bytes > 0 && (bytes >= settings.max_bytes || refused > 0);
  if (ephemeral || !(byCount || byBytes)) return;
  const cap = byCount ? counted(settings.max_messages, "message") : size(settings.max_bytes);
  const effect = refused ? `${counted(refused, "send")} refused ${lately(track)}.` : "Sends will be refused.";
  const setting = byCount ? "max_messages" : "max_bytes";
  return { tone: "bad", title: "Full", text: `It may hold ${cap}. ${effect}`, fix: { setting } };
}

/** The share of attempts that end in a release. @param {Track} track */
function failedShare(track) {
  const released = track.rate("released") ?? 0;
  return released && released / (released + (track.rate("deleted") ?? 0));
}

/** @type {Rule} */
function failing(track, { settings, delayed, exhausted, oldest_age }) {
  const share = failedShare(track);
  if (share > tolerated) {
    const amount = `${count(100 * share)}% of what they take (${rate(track.rate("released"))})`;
    return {
      tone: share >= most ? "bad" : "warn",
      title: "Work is failing",
      text: `Receivers release ${amount} instead of deleting it.`,
      fix: settings.paused ? undefined : "pause",
      errorsIn: delayed > 0 ? "delayed" : "ready",
    };
  }
  // A message has an age only once it has been ready.
  if (delayed > exhausted && delayed === track.backlog && oldest_age > 0) {
    const text = `Nothing is ready. Attempts failed earlier, and the oldest message is ${span(oldest_age)} old.`;
    return { tone: "warn", title: "Waiting to retry", text, errorsIn: "delayed" };
  }
}

/** @type {Rule} */
function timingOut(track, { settings, counts }) {
  // Receipts also go stale in a broker's crash, and a delete may be sent twice: only timeouts make them a sign.
  if (counts.timed_out === 0) return;
  const timedOut = recently(track, "timed_out");
  const late = recently(track, "stale_receipts") + recently(track, "late_receipts");
  const timeout = `the visibility timeout of ${duration(settings.visibility)}`;
  const fix = /** @type {const} */ ({ setting: "visibility" });
  if (timedOut === 0) {
    if (counts.stale_receipts === 0) return;
    const text = `${count(counts.stale_receipts)} since the broker started: some work may take longer than ${timeout}.`;
    return { tone: "note", title: "Earlier stale receipts", text, fix };
  }
  const tone = timedOut > tolerated * recently(track, "deleted") ? "bad" : "note";
  const overrun = `${counted(timedOut, "attempt")} ran past ${timeout} ${lately(track)}`;
  if (late > tolerated * timedOut) {
    const text = `${overrun}, and ${counted(late, "receipt")} came back too late: work is done twice.`;
    return { tone: tone === "note" ? "warn" : tone, title: "Timeout shorter than the work", text, fix };
  }
  return { tone, title: "Deliveries time out", text: `${overrun}. Receivers crash, hang or need longer.`, fix };
}

/** @type {Rule} */
function deadLettering(track, { settings, exhausted }) {
  const { dead_letter, max_attempts } = settings;
  if (!dead_letter) return;
  if (exhausted > 0) {
    const text = `${dead_letter} is missing or full, which holds up ${counted(exhausted, "message")} with no attempts left.`;
    return { tone: "bad", title: "Cannot dead-letter", text, fix: { setting: "dead_letter" }, errorsIn: "delayed" };
  }
  const moved = recently(track, "dead_lettered");
  if (moved > 0) {
    const why = max_attempts > 0 ? `${counted(max_attempts, "attempt")} or a reject` : "a reject";
    const text = `${counted(moved, "message")} went to ${dead_letter} ${lately(track)}, after ${why}.`;
    return { tone: "bad", title: "Giving up on messages", text, fix: "dead-letters" };
  }
  if (catalogs.queues.complete && !catalogs.queues.tracks.has(dead_letter)) {
    const text = `${dead_letter} is missing, or hidden from this key. Without it, messages that run out of attempts wait here.`;
    return { tone: "note", title: "No dead-letter queue", text, fix: { setting: "dead_letter" } };
  }
}

/** @type {Rule} */
function holdingDeadLetters(track, { name, ready }) {
  const feeders = catalogs.queues.feeders.get(name);
  if (!feeders || ready === 0) return;
  const arrived = recently(track, "arrived");
  const from = feeders.length === 1 ? feeders[0] : counted(feeders.length, "queue");
  const news = arrived > 0 ? `, ${count(arrived)} ${lately(track)}` : "";
  return {
    tone: arrived > 0 ? "bad" : "warn",
    title: arrived > 0 ? "Dead letters arriving" : "Holds dead letters",
    text: `${counted(ready, "message")} from ${from}${news}. Mend the cause, then redrive.`,
    fix: "redrive",
    errorsIn: "ready",
  };
}

/** @type {Rule} */
function losing(track) {
  const causes = /** @type {const} */ ([
    ["damaged", "damaged on disk (the broker's log names the file)"],
    ["expired", "past the retention period"],
    ["rejected", "rejected, with no dead-letter queue to take them"],
    ["dropped", "dropped (ephemeral, sampled out or unheard)"],
  ]).filter(([counter]) => recently(track, counter) > 0);
  if (causes.length === 0) return;
  const list = causes.map(([counter, why]) => `${count(recently(track, counter))} ${why}`).join(", ");
  const tone = causes[0][0] === "dropped" ? "note" : "bad";
  const fix = recently(track, "expired") > 0 ? /** @type {const} */ ({ setting: "retention" }) : undefined;
  return { tone, title: "Messages leave unworked", text: `${list} ${lately(track)}.`, fix };
}

/** @type {Rule} */
function redriving(_, { redrives, ready }) {
  const task = redrives?.[0];
  if (task?.status === "running") {
    const text = `${count(task.moved)} of ${count(task.total)} moved to ${task.to ?? "where they came from"}.`;
    return { tone: "note", title: "Redrive running", text, fix: "stop-redrive" };
  }
  if (task?.status === "failed" && ready > 0) {
    const text = `It stopped after ${counted(task.moved, "message")}: ${task.failure}.`;
    return { tone: "warn", title: "Redrive failed", text, fix: "redrive" };
  }
  if (task && task.skipped > 0 && ready > 0) {
    const text = `It moved ${counted(task.moved, "message")} and skipped ${count(task.skipped)}: ${task.failure}.`;
    return { tone: "warn", title: "Redrive skipped messages", text, fix: "redrive" };
  }
}

/** The first of the reasons why ready messages are not delivered. @type {Rule} */
function heldBack(track, info) {
  // While most work fails, more deliveries would only fail faster.
  if (!track.waiting || info.settings.paused || failedShare(track) >= most) return;
  return atLimit(track, info) ?? (info.receivers > 0 ? behindGroups(track, info) : shortOfReceivers(track, info));
}

/** @type {Rule} */
function atLimit(track, { settings, in_flight, ready, receivers, limited_groups }) {
  const tone = (track.growth() ?? 0) < 0 ? "note" : "warn";
  const waiting = `with ${count(ready)} more ready`;
  const atRate = (track.rate("delivered") ?? 0) >= nearly * settings.rate;
  if (settings.max_in_flight > 0 && in_flight >= nearly * settings.max_in_flight && !(settings.rate > 0 && atRate)) {
    const text = `${count(in_flight)} of at most ${count(settings.max_in_flight)} are in flight, ${waiting}.`;
    return { tone, title: "Held back by its cap", text, fix: { setting: "max_in_flight" } };
  }
  if (settings.rate > 0 && (atRate || (receivers > 0 && !settings.fifo && limited_groups === 0))) {
    const text = `It delivers at its limit of ${rate(settings.rate)}, ${waiting}.`;
    return { tone, title: "Held back by its rate", text, fix: { setting: "rate" } };
  }
}

/** @type {Rule} */
function behindGroups(track, { settings, ready, limited_groups }) {
  if (limited_groups > 0) {
    const text = `Receivers are free, but a group limit or a pause holds back ${counted(limited_groups, "group")}.`;
    return { tone: track.rate("deleted") ? "note" : "warn", title: "Groups held back", text };
  }
  if (!settings.fifo) return;
  const text = `Receivers are free, but an earlier message of the same group holds up ${counted(ready, "message")}.`;
  return { tone: track.rate("deleted") ? "note" : "warn", title: "Waiting in order", text };
}

/** @type {Rule} */
function shortOfReceivers(track, { name, ready, in_flight, oldest_age }) {
  if (catalogs.queues.feeders.has(name)) return;
  const backlog = `${count(ready)} ready, the oldest for ${span(oldest_age)}`;
  if (track.rise("delivered", silentSeconds) > 0) {
    if ((track.growth() ?? 0) <= 0) return;
    const text = `${rate(track.rate("arrived"))} arrive and ${rate(track.rate("deleted"))} get done; ${backlog}.`;
    return { tone: "warn", title: "Receivers fall behind", text };
  }
  if (in_flight === 0) {
    return { tone: "bad", title: "No receivers", text: `Nobody is asking for messages: ${backlog}.` };
  }
  if (track.interval(silentSeconds).seconds >= silentSeconds / 2) {
    const text = `They hold ${counted(in_flight, "message")} and ask for no more; ${backlog}.`;
    return { tone: "warn", title: "Receivers are busy or gone", text };
  }
}

/** @type {Rule} */
function unheard(_, { subscriptions, settings, ready }) {
  if (subscriptions) return;
  const text = settings.drop_unheard
    ? "It drops what it is sent."
    : `It keeps what it is sent until a queue subscribes: ${counted(ready, "message")} so far.`;
  return { tone: ready > 0 ? "warn" : "note", title: "No subscriptions", text, fix: "subscribe" };
}

/** @type {Rule} */
function missingQueues(track, { missing_queues, counts }) {
  if (!missing_queues) return;
  const which = missing_queues.length === 1 ? missing_queues[0] : counted(missing_queues.length, "queue");
  const lost = `${count(counts.undeliverable)} undeliverable so far`;
  const text = `Copies for ${which} have no queue to go to (${lost}). Create what is missing, or unsubscribe it.`;
  return { tone: recently(track, "undeliverable") > 0 ? "bad" : "warn", title: "Subscribed queue is missing", text };
}

/** Among equally severe findings, the earlier rule's comes first: causes before their effects. */
const rules = {
  queues: [paused, failing, timingOut, full, heldBack, holdingDeadLetters, deadLettering, losing, redriving],
  topics: [paused, unheard, missingQueues, full, losing],
};

/** The most severe come first. @param {Track} track */
export function findingsOf(track) {
  return rules[track.kind]
    .flatMap((rule) => rule(track, track.info) ?? [])
    .sort((a, b) => severity[b.tone] - severity[a.tone]);
}
