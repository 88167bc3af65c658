// Redrive, replay, purge and erase: the actions on all that a filter finds. Each counts first,
// and then leaves alone what has arrived since the count.

import { call, codeOf, reasonOf } from "../core/api.js";
import { catalogs } from "../core/catalog.js";
import { h, input } from "../core/dom.js";
import { clip, count, counted } from "../core/format.js";
import { readAgain, turnSeconds } from "../core/reading.js";
import { may } from "../core/rights.js";
import { agree, ask } from "./dialog.js";
import { blame, field, fields, isBlank, nameIn, rateIn, refusal } from "./field.js";
import { notify, perform, warning } from "./notice.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Filter } from "../core/search.js" */
/** @import { Outcome } from "./notice.js" */
/** @typedef {"redrive" | "replay"} TaskKind */
/** A dry run's answer. Its signal ends when the form closes. @typedef {{matched: number, until?: string, signal: AbortSignal}} Count */

const conditionLength = 200;

/** @param {Filter} filter */
function describe(filter) {
  const terms = Object.entries(filter).flatMap(([name, values]) =>
    [values].flat().map((value) => h("li", {}, `${name} `, h("code", {}, clip(value, conditionLength)))),
  );
  return terms.length > 0 && h("ul", { class: "conditions", "aria-label": "Conditions" }, terms);
}

/** A call's body may not have a filter without a condition, and has a boolean where a query has a word. @param {Filter} filter */
function selection(filter) {
  if (Object.keys(filter).length === 0) return {};
  const { failed } = filter;
  return { filter: failed === "true" || failed === "false" ? { ...filter, failed: failed === "true" } : filter };
}

/**
 * A form that opens at once, and can be submitted when a dry run has found something.
 * @param {Parameters<typeof ask>[0]} heading
 * @param {{method: string, path: string[], filter: Filter, tell: (messages: string) => string, evenIfNone?: boolean}} dryRun
 * @param {Child[]} content
 * @param {(count: Count) => Promise<Outcome | undefined>} submit
 */
export async function askWithCount(heading, { method, path, filter, tell, evenIfNone }, content, submit) {
  const line = h("p", { class: "tally", role: "status" }, "Counting…");
  /** @type {Omit<Count, "signal">} */
  let found = { matched: 0 };
  const stop = new AbortController();
  const { dialog, confirm } = ask(heading, [line, ...content], () => submit({ ...found, signal: stop.signal }));
  dialog.addEventListener("close", () => stop.abort());
  confirm.disabled = true;
  try {
    const options = { query: { dry_run: "true" }, body: selection(filter), signal: stop.signal, searches: true };
    found = await call(method, path, options);
    confirm.disabled = found.matched === 0 && !evenIfNone;
    line.textContent = confirm.disabled
      ? "No message matches, so there is nothing to do."
      : tell(counted(found.matched, "message"));
  } catch (error) {
    line.textContent = `The messages could not be counted: ${reasonOf(error)}`;
  }
}

/** A cluster gives no until while its upgrade is unfinished. @param {Filter} filter @param {string} [until] */
const asCounted = (filter, until) => selection(until ? { ...filter, until } : filter);

/** @param {string} did @param {number} n @param {number} matched @returns {Outcome} */
function describeRemoval(did, n, matched) {
  if (n === 0) return warning(`Nothing was ${did.toLowerCase()}: the messages had left, or had ceased to match.`);
  const text = `${did} ${counted(n, "message")}`;
  if (n === matched) return `${text}.`;
  const why = n < matched ? "The rest had left, or had ceased to match." : "More had come to match.";
  return warning(`${text}, where ${count(matched)} had been counted. ${why}`);
}

/** Has the name typed, so that a slip of the hand loses nothing. @param {string} name */
export function nameCheck(name) {
  const typed = input("confirm");
  const element = field(`Type ${name} to confirm`, typed);
  typed.setAttribute("aria-label", "The name");
  const check = () => {
    if (typed.value.trim() !== name) throw refusal(typed, `that you typed is not ${name}.`);
  };
  return { element, check };
}

/** A message that was there at the count can meet these later, by failing or by changing its state. */
const changing = ["state", "failed", "error", "reason", "any"];

/**
 * Counts again, and asks again if the action would take more than it said. Gives the number that was agreed to.
 * @param {string} verb @param {{path: string[], filter: Filter}} dryRun @param {Count} before
 */
async function agreeToMore(verb, { path, filter }, { matched, until, signal }) {
  if (!changing.some((name) => name in filter)) return matched;
  const options = { query: { dry_run: "true" }, body: asCounted(filter, until), signal, searches: true };
  /** @type {Count} */
  const found = await call("POST", path, options).catch((error) => {
    throw new Error(`Nothing was changed.${signal.aborted ? "" : ` ${reasonOf(error)}`}`);
  });
  if (found.matched <= matched) return matched;
  await agree(
    { title: `${verb} ${counted(found.matched, "message")}?`, verb: `${verb} them all` },
    `${count(found.matched - matched)} more have come to match since the count, and whatever matches when you confirm goes too. Pausing ${path[1]} first keeps them from being tried meanwhile.`,
  );
  return found.matched;
}

/** @param {string[]} path of a queue or topic @param {Filter} filter */
export function purge(path, filter = {}) {
  const [name, route] = [path[1], [...path, "purge"]];
  const { element, check } = nameCheck(name);
  const tell = (/** @type {string} */ messages) =>
    describe(filter)
      ? `Removes ${messages} from ${name}. This cannot be undone.`
      : `Every message in it is lost: ${messages} now, and what arrives before you confirm. This cannot be undone.`;
  const heading = { title: `Purge ${describe(filter) ? "from " : ""}${name}?`, verb: "Purge", danger: true };
  const dryRun = { method: "POST", path: route, filter, tell };
  askWithCount(heading, dryRun, [describe(filter), element], async (found) => {
    check();
    const matched = await agreeToMore("Purge", dryRun, found);
    // With no condition the broker empties it at once, however much it holds.
    const body = describe(filter) ? asCounted(filter, found.until) : {};
    const { purged } = await call("POST", route, { body, searches: true });
    if (!describe(filter) && purged > 0) return `Purged ${counted(purged, "message")}.`;
    return describeRemoval("Purged", purged, matched);
  });
}

/** @param {string[]} path of a queue @param {Filter} filter */
export function erase(path, filter) {
  const [name, route] = [path[1], [...path, "history"]];
  const { element, check } = nameCheck(name);
  const tell = (/** @type {string} */ messages) => `The history forgets ${messages}. This cannot be undone.`;
  const heading = { title: `Erase from the history of ${name}?`, verb: "Erase", danger: true };
  askWithCount(
    heading,
    { method: "DELETE", path: route, filter, tell },
    [describe(filter), element],
    async ({ matched, until }) => {
      check();
      const { erased } = await call("DELETE", route, { body: asCounted(filter, until), searches: true });
      return describeRemoval("Erased", erased, matched);
    },
  );
}

/** @param {string[]} path of a queue @param {Filter} filter */
export function redrive(path, filter = {}) {
  const { tracks, feeders } = catalogs.queues;
  const dead = !feeders.has(path[1]) && tracks.get(path[1])?.info.settings.dead_letter;
  const caution = dead ? ` These are not its dead letters, which are in ${dead}.` : "";
  const tell = (/** @type {string} */ messages) =>
    `Moves ${messages} out of ${path[1]}, with attempts reset.${caution}`;
  // A purge's dry run counts the same, and needs no right on where they will go.
  const dryRun = { method: "POST", path: [...path, "purge"], filter: { ...filter, state: "ready" }, tell };
  const to = input("to", { value: String(filter.source ?? "") });
  startTask("redrive", path, filter, dryRun, to, "Empty: back to where each was dead-lettered from.");
}

/** @param {string[]} path of a queue @param {Filter} filter */
export function replay(path, filter) {
  const tell = (/** @type {string} */ messages) => `Sends a copy of ${messages}, so that the work is done again.`;
  const dryRun = { method: "POST", path: [...path, "replay"], filter, tell };
  startTask("replay", path, filter, dryRun, input("to"), `Empty: ${path[1]} itself.`);
}

/**
 * @param {TaskKind} kind @param {string[]} path @param {Filter} filter
 * @param {Parameters<typeof askWithCount>[1]} dryRun @param {HTMLInputElement} to @param {string} hint
 */
function startTask(kind, path, filter, dryRun, to, hint) {
  const rate = input("rate", { inputmode: "decimal" });
  const content = [
    describe(filter),
    fields(field("To", to, hint), field("Rate", rate, "Messages a second. Empty: as fast as possible.")),
  ];
  const verb = kind === "redrive" ? "Redrive" : "Replay";
  askWithCount({ title: `${verb} from ${path[1]}`, verb }, dryRun, content, async (found) => {
    const order = { to: isBlank(to) ? "" : nameIn(to), rate: isBlank(rate) ? 0 : rateIn(rate) };
    if (order.to && !may("send", order.to)) throw refusal(to, "names a queue that this key may not send to.");
    // What a history holds never changes.
    const matched = kind === "redrive" ? await agreeToMore(verb, dryRun, found) : found.matched;
    const options = { body: { ...order, ...asCounted(filter, found.until) }, searches: true };
    const started = call("POST", [...path, kind], options);
    follow(
      kind,
      path,
      await (order.to || kind === "redrive" ? started.catch(blame(to, "not_found", "denied", "invalid")) : started),
      matched,
    );
    return undefined;
  });
}

/**
 * The broker only says that a task has begun. This waits for its end, and says what it did.
 * @param {TaskKind} kind @param {string[]} path @param {Task} begun @param {number} matched as the user was told
 */
async function follow(kind, path, begun, matched) {
  const notice = notify({
    tone: "note",
    text: `The ${kind} of ${counted(begun.total, "message")} from ${path[1]} has begun.`,
  });
  /** @type {Task | undefined} */
  let task = begun;
  for (let waitMs = 100; task?.status === "running"; waitMs = Math.min(2 * waitMs, turnSeconds * 1000)) {
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    if (document.hidden) continue;
    try {
      /** @type {Info} */
      const info = await call("GET", path);
      task = info[`${kind}s`]?.find(({ id }) => id === begun.id);
    } catch (error) {
      if (codeOf(error) !== "unavailable") task = undefined;
    }
  }
  notice.remove();
  notify(
    task
      ? describeEnd(kind, { ...task, total: matched })
      : warning(`The broker no longer says how the ${kind} from ${path[1]} ended.`),
  );
  readAgain();
}

/** @param {TaskKind} kind @param {Task} task @returns {Outcome} */
function describeEnd(kind, { status, total, moved, skipped, failure }) {
  const did = `${kind === "redrive" ? "moved" : "sent"} ${moved > 0 ? counted(moved, "message") : "nothing"}`;
  const why = failure ? `: ${failure}` : "";
  if (status === "cancelled") return `The ${kind} was stopped. It ${did}.`;
  if (status === "failed") return { tone: "bad", text: `The ${kind} ${did}, and then failed${why}.` };
  if (skipped > 0)
    return { tone: moved > 0 ? "warn" : "bad", text: `The ${kind} ${did} and skipped ${count(skipped)}${why}.` };
  if (moved === 0 || moved < total) return warning(`The ${kind} ${did}. The rest had left or were taken meanwhile.`);
  if (moved > total)
    return warning(`The ${kind} ${did}, where ${count(total)} had been counted. More had come to match.`);
  return `The ${kind} ${did}.`;
}

/** @param {TaskKind} kind @param {string[]} path */
export const stopTask = (kind, path) =>
  perform([...path, kind], async () => describeEnd(kind, await call("DELETE", [...path, kind])));
