// One message of a list: a line, which opens to all that is known of it.

import { adjust, parameter } from "../core/address.js";
import { button, h } from "../core/dom.js";
import { clip, counted, duration, relative, worded } from "../core/format.js";
import { may } from "../core/rights.js";
import { redrive, replay } from "../form/bulk.js";
import { cancel, endDelay } from "../form/message.js";
import { definitions } from "./parts.js";
import { timeline, toneOf } from "./timeline.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Place } from "./place.js" */

const previewLength = 200;
/** Each redraw goes through this much of an open body. */
const bodyLength = 100_000;

/** @param {Place} place @param {Message} message */
export function messageItem(place, message) {
  const { id, sequence, state, outcome, finished_at, attempts, last_error, key, group, priority } = message;
  const copy = `${place.id}.${id ?? ""}.${sequence ?? finished_at}`; // a place can hold several of one id
  const kind = outcome ? h("span", { class: `state ${toneOf(outcome)}` }, worded(outcome)) : undefined;
  const when = h("span", { class: "when quiet" }, relative(finished_at ?? message.arrived_at ?? message.sent_at ?? ""));
  if (!id) {
    const purged = h("span", {}, `${counted(message.count ?? 0, "message")}; the history does not say which`);
    return h("li", { "data-key": copy }, h("p", { class: "summary" }, kind, purged, when));
  }
  const open = copy === parameter("open");
  const preview = message.body ?? (message.body_base64 === undefined ? undefined : "(binary)");
  const summary = h(
    "button",
    {
      type: "button",
      class: "summary",
      "aria-expanded": String(open),
      onclick: () => adjust({ open: open ? "" : copy }),
    },
    kind ?? h("span", { class: `state ${state}` }, message.exhausted ? "Exhausted" : worded(state)),
    h("span", {}, counted(attempts, "attempt")),
    group && h("span", { class: "label" }, `group ${group}`),
    key && !key.startsWith("vowq-auto-") && h("span", { class: "label" }, `key ${key}`),
    priority !== undefined && h("span", {}, `priority ${priority}`),
    when,
    !open && h("code", { class: "preview" }, preview === undefined ? id : clip(preview, previewLength) || "(empty)"),
    !open && last_error && h("code", { class: "preview error" }, clip(last_error, previewLength)),
  );
  return h("li", { "data-key": copy }, summary, open && whole(place, id, message));
}

/**
 * Wrapping all of a long text takes seconds. So it is cut into pieces, at line ends where it has
 * any, and only those in sight are laid out. A copy has no breaks between them.
 * @param {string} text
 */
function longText(text) {
  const pieces = clip(text, bodyLength).match(/.{1,2000}(?:\n|$)|.{1,2000}/gsu) ?? [];
  return pieces.length > 1 ? pieces.map((piece) => h("span", { class: "piece" }, piece)) : text;
}

/** @param {Attribute} attribute */
function attributeText(attribute) {
  if (typeof attribute === "string") return attribute;
  return `${attribute.value ?? `base64 ${attribute.value_base64}`} (${attribute.type ?? "Binary"})`;
}

/** The body, the fields and the attributes. @param {Draft} message @param {[string, Child][]} more facts @returns {Child[]} */
export function content(message, more = []) {
  const body = message.body ?? message.body_base64;
  /** @type {[string, Child][]} */
  const facts = [
    ...more,
    ["Key", message.key],
    ["Group", message.group],
    ["Priority", message.priority?.toString()],
    ["Unique value", message.unique],
    ["If that is pending", message.if_pending],
    ["Max wait", message.max_wait !== undefined && duration(message.max_wait)],
    ["Delay", message.delay !== undefined && duration(message.delay)],
  ];
  const attributes = Object.entries(message.attributes ?? {});
  return [
    message.body_base64 !== undefined && h("p", { class: "quiet" }, "The body is binary, shown in base64."),
    body === undefined
      ? h("p", { class: "quiet" }, "The history has not kept its body.")
      : h("pre", { tabindex: 0 }, body ? longText(body) : h("span", { class: "quiet" }, "(empty)")),
    (body ?? "").length > bodyLength &&
      h("p", { class: "quiet" }, "That is its start; vowq peek --json prints all of it."),
    definitions(facts, "facts"),
    attributes.length > 0 && h("h3", {}, "Attributes"),
    definitions(
      attributes.map(([name, value]) => [name, longText(attributeText(value))]),
      "attributes facts",
    ),
  ];
}

/** @param {Place} place @param {string} id @param {Message} message */
function whole({ path, isHistory }, id, message) {
  const { state, source, exhausted, last_error, tries } = message;
  /** @type {[string, Child][]} */
  const facts = [
    ["Id", h("code", {}, id)],
    ["Sequence", message.sequence?.toString()],
    ["Replay of", message.replay_of && h("code", {}, message.replay_of)],
    ["Result", message.result],
    // A try's error is cut shorter than the last error is.
    [
      "Last error",
      last_error && !tries?.some(({ error }) => error === last_error) && h("code", { class: "error" }, last_error),
    ],
  ];
  const hasBody = (message.body ?? message.body_base64) !== undefined;
  const tools = [
    isHistory && hasBody && button("Replay this message…", () => replay(path, { id })),
    source && state === "ready" && button("Redrive this message…", () => redrive(path, { id, source })),
    state === "delayed" && !exhausted && path[0] === "queues" && button("End its delay", () => endDelay(path, message)),
    !isHistory && button("Cancel this message…", () => cancel(path, message), { class: "risky" }),
  ];
  return h(
    "div",
    { class: "whole" },
    timeline(message),
    ...content(message, facts),
    may("admin", path[1]) && h("div", { class: "tools" }, tools),
  );
}
