// A message's fields, and the actions on one message.

import { call } from "../core/api.js";
import { h, input } from "../core/dom.js";
import { duration } from "../core/format.js";
import { ask } from "./dialog.js";
import { blame, durationIn, field, fields, isBlank, refusal, select } from "./field.js";
import { perform, warning } from "./notice.js";
import { PairEditor } from "./pairs.js";

/** @import { Control } from "./field.js" */
/** @import { Outcome } from "./notice.js" */
/** @import { Track } from "../core/track.js" */

const longestDelayDays = 365;
const mostKeyBytes = 1024;

/** @type {[string, string][]} */
const priorities = [
  ["2", "2, first"],
  ["1", "1"],
  ["0", "0"],
  ["-1", "-1"],
  ["-2", "-2, last"],
];
/** @type {[string, string][]} */
const pendingRules = [
  ["keep", "Keep the waiting one"],
  ["replace", "Replace it"],
  ["skip", "Skip, even if it is running"],
];

/** Spaces count in these, so they are not trimmed. @param {Control} control */
function textIn(control) {
  if (new Blob([control.value]).size > mostKeyBytes) throw refusal(control, "is at most 1,024 bytes long.");
  return control.value || undefined;
}

/** @param {Control} control */
function base64In(control) {
  try {
    return btoa(atob(control.value));
  } catch {
    throw refusal(control, "is not base64.");
  }
}

/** @param {HTMLInputElement} control */
function timeIn(control) {
  if (control.validity.badInput) throw refusal(control, "needs both a date and a time.");
  if (isBlank(control)) return undefined;
  const at = new Date(control.value);
  if (!(at.getTime() - Date.now() <= longestDelayDays * 86_400_000)) throw refusal(control, "is at most a year ahead.");
  return at.toISOString();
}

/** @param {Draft["attributes"]} attributes */
function attributeEditor(attributes = {}) {
  const pairs = Object.entries(attributes).map(([name, given]) => {
    if (typeof given === "string") return { name, value: given };
    const { type = "Binary", value = "", value_base64 } = given;
    return { name, type, value: value_base64 ?? (type.startsWith("Binary") ? toBase64(value) : value) };
  });
  const editor = new PairEditor("attribute", pairs, { typed: true });
  const read = () =>
    editor.pairs().map(({ name, value, type, row }) => {
      if (row.was && value === row.was.value && type === (row.was.type ?? "")) return [name, attributes[row.was.name]];
      if (type.startsWith("Binary")) return [name, { type, value_base64: base64In(row.value) }];
      return [name, type ? { type, value } : value];
    });
  return { element: editor.element, read: () => Object.fromEntries(read()) };
}

/** @param {string} text */
const toBase64 = (text) =>
  btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));

/**
 * Every field that a send takes. A schedule's message has no key and no time, and a FIFO queue's no priority or unique value.
 * @param {Draft} was @param {{fifo?: boolean, scheduled?: boolean}} options
 */
export function messageForm(was, { fifo, scheduled }) {
  const body = h("textarea", { name: "body", rows: 5, spellcheck: "false" }, was.body ?? was.body_base64);
  const binary = input("base64", { type: "checkbox", checked: was.body_base64 !== undefined });
  const [key, at] = [input("key"), input("at", { type: "datetime-local", step: 1 })];
  const [group, unique] = [input("group", { value: was.group }), input("unique", { value: was.unique })];
  const delay = input("delay", { value: was.delay !== undefined && duration(was.delay) });
  const maxWait = input("max_wait", { value: was.max_wait !== undefined && duration(was.max_wait) });
  const priority = select("priority", priorities, String(was.priority ?? 0));
  const ifPending = select("if_pending", pendingRules, was.if_pending);
  const attributes = attributeEditor(was.attributes);
  const shownBody = body.value;

  const content = [
    field("Body", body),
    field("The body is binary, written in base64", binary),
    fields(
      !scheduled && field("Key", key, "Sends with one key are one message."),
      field("Group", group, fifo ? "The unit of order." : "The tenant."),
      !fifo && field("Priority", priority, "A higher one goes first."),
      !fifo && field("Unique value", unique, "Names a piece of work while it is pending."),
      !fifo && field("If that is pending", ifPending),
      !fifo && field("Max wait", maxWait, "The longest that replacing puts it off."),
      field("Delay", delay, "Such as 30s, 5m or 1d."),
      !scheduled && field("At", at, `Instead of a delay. In ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`),
    ),
    attributes.element,
  ];

  function read() {
    if (timeIn(at) && !isBlank(delay)) throw refusal(at, "does not go with a delay. Give one of the two.");
    if (ifPending.value !== "keep" && !unique.value) throw refusal(unique, "is empty, so nothing can be pending.");
    if (!isBlank(maxWait) && ifPending.value !== "replace") throw refusal(maxWait, "goes only with “Replace it”.");
    // A text area changes line ends, so a body that was not edited is taken from where it came.
    const text = body.value === shownBody ? (was.body ?? body.value) : body.value;
    return {
      ...(binary.checked ? { body_base64: base64In(body) } : { body: text }),
      key: textIn(key),
      group: textIn(group),
      unique: textIn(unique),
      priority: Number(priority.value),
      if_pending: unique.value ? ifPending.value : undefined,
      max_wait: isBlank(maxWait) ? undefined : durationIn(maxWait, longestDelayDays),
      delay: isBlank(delay) ? undefined : durationIn(delay, longestDelayDays),
      at: timeIn(at),
      attributes: attributes.read(),
    };
  }
  return { content, read, body };
}

/** @param {Sent} sent @returns {Outcome} */
export function describeSent({ id, repeat, outcome }) {
  if (repeat) return warning(`Nothing was sent: message ${id} has that key.`);
  if (outcome === "kept") return warning(`Nothing was sent: message ${id} is pending with that unique value.`);
  return outcome === "replaced" ? `Sent message ${id}, in place of the pending one.` : `Sent message ${id}.`;
}

/** @param {Track} track */
export function send({ path, name, info }) {
  const form = messageForm({}, { fifo: info.settings.fifo });
  const unheard = info.settings.drop_unheard && !info.subscriptions?.length;
  const caution =
    unheard && h("p", { class: "caution" }, "This topic drops what it is sent while no queue subscribes.");
  ask({ title: `Send to ${name}`, verb: "Send" }, [caution, ...form.content], async () => {
    const body = { messages: [form.read()] };
    const { results } = await call("POST", [...path, "batch"], { body }).catch(blame(form.body, "too_large"));
    return describeSent(results[0]);
  });
}

/** @param {string[]} path of its queue or topic @param {Message} message */
export function cancel(path, { id = "", state, sequence = 0 }) {
  const held = state === "in_flight" && " The receiver that holds it may still finish its work.";
  const content = [h("p", {}, `It leaves ${path[1]} for good.`, held)];
  ask({ title: `Cancel message ${id}?`, verb: "Cancel the message", danger: true }, content, async () => {
    await call("DELETE", [...path, "messages", id], { query: { sequence } });
    return `Cancelled message ${id}.`;
  });
}

/** @param {string[]} path of its queue @param {Message} message */
export const endDelay = (path, { id = "", sequence = 0 }) =>
  perform([...path, id], async () => {
    await call("PATCH", [...path, "messages", id], { query: { sequence }, body: { delay: 0 } });
    return `Ended the delay of message ${id}.`;
  });
