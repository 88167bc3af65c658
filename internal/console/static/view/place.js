// A place is where messages are listed: a queue, its dead letters, or its history.
// Its panel shows what a filter finds there, and acts on exactly that.

import { go, hrefWith, parameter } from "../core/address.js";
import { call, reasonOf } from "../core/api.js";
import { catalogs } from "../core/catalog.js";
import { button, h } from "../core/dom.js";
import { count, span, worded } from "../core/format.js";
import { now, read, readAgain, turnSeconds } from "../core/reading.js";
import { may } from "../core/rights.js";
import { backlogOf } from "../core/track.js";
import { erase, purge, redrive, replay } from "../form/bulk.js";
import { messageItem } from "./message.js";
import { awaited, blank, tab, trailOf } from "./parts.js";
import { reasonsTable } from "./reasons.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Filter } from "../core/search.js" */
/** @import { Track } from "../core/track.js" */

/**
 * @typedef {object} Place
 * @property {"own" | "dead" | "history"} id starts the names of its parameters in the address
 * @property {string} title
 * @property {string[]} path of the queue or topic
 * @property {Filter} filter what makes a message belong here
 * @property {boolean} [isHistory]
 * @property {boolean} [holdsDeadLetters]
 * @property {Track} [track]
 */
/** @typedef {Peeked & {counts?: Record<State, number>, heavy: boolean}} Snapshot */

const messagesOnPage = 10;
/** A search goes through this many of the broker's pages, and then waits to be asked for more. */
const mostSteps = 20;
/** A page with more text than this, or a search through more messages, is not repeated unasked. */
const [mostLiveText, mostLiveScan] = [256 << 10, 10_000];
const states = /** @type {const} */ (["ready", "in_flight", "delayed"]);

/** @param {Track} track @returns {Place} */
export function ownPlace(track) {
  const holdsDeadLetters = catalogs[track.kind].feeders.has(track.name);
  return { id: "own", title: "Messages", path: track.path, filter: {}, holdsDeadLetters, track };
}

/** Other queues may share the dead-letter queue. @param {Track} track @returns {Place | undefined} */
export function deadPlace({ name, info }) {
  const queue = info.settings.dead_letter;
  if (!queue) return undefined;
  const track = catalogs.queues.tracks.get(queue);
  return {
    id: "dead",
    title: `Dead letters in ${queue}`,
    path: ["queues", queue],
    filter: { source: name },
    holdsDeadLetters: true,
    track,
  };
}

/** @param {Track} track @returns {Place} */
export const historyPlace = (track) => ({
  id: "history",
  title: "History",
  path: track.path,
  filter: {},
  isHistory: true,
  track,
});

/** The broker's pages may be short or empty. @param {Place} place @param {Filter} filter @param {string} after @param {AbortSignal} signal */
async function search({ path, isHistory }, filter, after, signal) {
  /** @type {Message[]} */
  const messages = [];
  for (let steps = 0; steps === 0 || (after && messages.length < messagesOnPage && steps < mostSteps); steps++) {
    const query = { ...filter, after, limit: messagesOnPage - messages.length };
    /** @type {Peeked} */
    const page = await call("GET", [...path, isHistory ? "history" : "messages"], { query, signal });
    messages.push(...page.messages);
    after = page.next ?? "";
  }
  return { messages, next: after, heavy: JSON.stringify(messages).length > mostLiveText };
}

/**
 * The counts on the tabs are taken with the list, and where the list is whole they are its own.
 * @param {Place} place @param {Peeked} page @param {string} state @param {boolean} first @param {AbortSignal} signal
 */
async function countsWith({ path }, { messages, next }, state, first, signal) {
  /** @type {Info} */
  const { ready, in_flight, delayed } = await call("GET", path, { signal });
  const counts = { ready, in_flight, delayed };
  for (const each of states.filter((each) => !state || each === state)) {
    const listed = messages.filter((message) => message.state === each).length;
    counts[each] = first && !next ? listed : Math.max(listed, counts[each]);
  }
  return counts;
}

/** @param {Record<State, number>} counts */
function stateTabs(counts) {
  const one = (/** @type {string} */ state, /** @type {string} */ label, /** @type {number} */ n) =>
    tab(`${label} ${count(n)}`, hrefWith({ state, own_after: "", open: "" }), state === parameter("state"), label);
  const tabs = states.map((state) => one(state, worded(state), counts[state]));
  return h("nav", { class: "tabs", "aria-label": "State" }, one("", "All", backlogOf(counts)), tabs);
}

/** @param {Place} place @param {Filter} filter @param {boolean} empty @returns {Child[]} */
function actions({ path, isHistory, holdsDeadLetters, track }, filter, empty) {
  if (!may("admin", path[1])) return [];
  const narrowed = Object.keys(filter).length > 0;
  const style = { disabled: empty };
  if (isHistory) {
    return [
      track?.info.settings.history_bodies && button("Replay these…", () => replay(path, filter), style),
      narrowed && button("Erase these…", () => erase(path, filter), { ...style, class: "risky" }),
    ];
  }
  const movable = path[0] === "queues" && (filter.state ?? "ready") === "ready" && (holdsDeadLetters || !filter.failed);
  return [
    movable && button("Redrive these…", () => redrive(path, filter), style),
    button("Purge these…", () => purge(path, filter), { ...style, class: "risky" }),
  ];
}

/** Why a place cannot answer. Finding nothing there would otherwise prove too much. @param {Place} place @param {Filter} filter */
function obstacle({ path, isHistory, track, filter: own }, filter) {
  if (!may("receive", path[1])) return `This key may not read the messages of ${path[1]}.`;
  if (own.source && filter.source && own.source !== filter.source) return `These are all from ${own.source}.`;
  if (isHistory ? filter.state : filter.outcome)
    return `Not searched: a message here has no ${isHistory ? "state" : "outcome"}.`;
  if (isHistory && !track?.info.settings.history)
    return "This queue keeps no history. The setting History turns it on.";
  if (isHistory && (filter.text || filter.attribute) && !track?.info.settings.history_bodies) {
    return "Not searched: this history keeps no bodies or attributes. The setting History bodies makes it.";
  }
}

/**
 * @param {Place} place @param {Filter} asked
 * @param {{byState?: boolean, byReason?: boolean}} [options] byState gives it tabs, and byReason a table of errors
 */
export function placePanel(place, asked, { byState, byReason } = {}) {
  const { id, title, path, track } = place;
  const frame = (/** @type {Child[]} */ heading, /** @type {Child[]} */ ...body) =>
    h(
      "section",
      { class: "panel place", "data-key": id },
      h("div", { class: "heading" }, h("h2", {}, title), ...heading),
      ...body,
    );
  const why = obstacle(place, asked);
  if (why) return frame([], blank(why));

  const [state, reason] = [byState ? parameter("state") : "", byReason ? parameter(`${id}_reason`) : ""];
  const scope = { ...asked, ...place.filter };
  const filter = { ...scope, ...(state && { state }), ...(reason && { reason }) };
  const { after, pager } = trailOf(`${id}_after`);
  const scans = Object.keys(filter).some((name) => name !== "state");
  const cheap = !parameter("q") && (!scans || (track?.backlog ?? 0) <= mostLiveScan);
  const version = cheap && !parameter("open").startsWith(id) ? track?.version : undefined; // an open message holds still

  /** @type {(signal: AbortSignal) => Promise<Snapshot>} */
  const load = async (signal) => {
    const page = await search(place, filter, after, signal);
    return byState ? { ...page, counts: await countsWith(place, page, state, !after, signal) } : page;
  };
  const reading = read([id, path, filter, after], load, (/** @type {Snapshot=} */ last) =>
    last?.heavy ? undefined : version,
  );
  const { messages = [], next, counts = track?.info, heavy } = reading.value ?? {};

  const age = now() - (reading.at ?? now());
  const still = (version === undefined || heavy || Boolean(reading.failure)) && age > turnSeconds;
  const heading = [
    byState && counts && stateTabs(counts),
    !byState && h("div", { class: "tools" }, ...actions(place, filter, messages.length === 0 && !next && !after)),
  ];
  const notes = [
    reason &&
      h(
        "span",
        { class: "chosen" },
        "Only ",
        h("code", {}, reason),
        " ",
        button("Show all", () => go({ [`${id}_reason`]: "", [`${id}_after`]: "" })),
      ),
    asked.any &&
      place.isHistory &&
      !track?.info.settings.history_bodies &&
      h("span", { class: "caveat quiet" }, "Bodies are not kept here, so they were not searched."),
    Boolean(reading.failure && reading.value) && h("span", { class: "refusal" }, reasonOf(reading.failure)),
    h(
      "span",
      { class: "age quiet" },
      place.isHistory ? "Newest first" : "Oldest first",
      still && `, as of ${span(age)} ago`,
    ),
    button("Refresh", readAgain),
    pager(next),
  ];
  const nothing = blank(next ? "No match so far. Next searches on." : scans ? "No message matches." : "No messages.");
  const items = messages.map((message) => messageItem(place, message));
  return frame(
    heading,
    byReason && reasonsTable(place, scope, cheap ? track?.version : undefined),
    h("div", { class: "notes" }, notes),
    items.length > 0 ? h("ol", { class: "messages" }, items) : reading.value ? nothing : awaited(reading),
  );
}
