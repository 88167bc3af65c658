// What an operator can do. Whatever loses messages asks first.

import { call, reasonOf } from "./api.js";
import { catalogs } from "./catalog.js";
import { ask, durationIn, field, input, notify, numberIn, pairEditor } from "./dialog.js";
import { announceChange, h, hrefOf } from "./dom.js";
import { counted, nounOf } from "./format.js";
import { backlogOf } from "./track.js";

/** @import { Track } from "./track.js" */

/** @param {Track} track @param {string[]} rest */
const pathOf = (track, ...rest) => [track.kind, track.info.name, ...rest];

/** @param {string} method @param {string[]} path @param {string} notice */
async function perform(method, path, notice) {
  try {
    await call(method, path);
    notify(notice);
  } catch (error) {
    notify(reasonOf(error), true);
  }
  announceChange();
}

/** @param {Track} track @param {boolean} paused */
export const setPaused = (track, paused) =>
  perform("POST", pathOf(track, paused ? "pause" : "resume"), `${paused ? "Paused" : "Resumed"} ${track.info.name}.`);

/** @param {Track} track @param {string} name @param {boolean} paused */
export async function setGroupPaused(track, name, paused) {
  try {
    await call("PATCH", pathOf(track, "groups", name), { body: { paused } });
    notify(`${paused ? "Paused" : "Resumed"} group ${name}.`);
  } catch (error) {
    notify(reasonOf(error), true);
  }
  announceChange();
}

/** @param {Track} track */
export const stopRedrive = (track) =>
  perform("DELETE", pathOf(track, "redrive"), "Stopped the redrive. What has moved stays moved.");

/** @param {Kind} kind */
export function create(kind) {
  const name = input("name", { required: true });
  const fifo = input("fifo", { type: "checkbox" });
  const content = [
    field("Name", name, "Letters, digits and _ - . : #"),
    kind === "queues" && field("FIFO", fifo, "Delivers each group in order. It cannot be changed later."),
  ];
  ask({ title: `New ${nounOf(kind)}`, verb: "Create" }, content, async () => {
    const wanted = name.value.trim();
    await call("PUT", [kind, wanted], { body: { fifo: fifo.checked } });
    location.hash = hrefOf(kind, wanted);
    return `${wanted} is ready.`;
  });
}

/** @param {Track} track */
export function send(track) {
  const body = h("textarea", { name: "body", rows: 7, spellcheck: "false" });
  const [key, group, delay] = [input("key"), input("group"), input("delay")];
  const attributes = pairEditor("attribute", {});
  const options = h(
    "div",
    { class: "fields" },
    field("Key", key, "Sends with one key are one message."),
    field("Group", group, track.info.settings.fifo ? "The unit of order." : "The tenant."),
    field("Delay", delay, "Such as 30s, 5m or 1d."),
  );
  const content = [field("Body", body), options, attributes.element];
  ask({ title: `Send to ${track.info.name}`, verb: "Send" }, content, async () => {
    const message = {
      body: body.value,
      key: key.value,
      group: group.value,
      delay: delay.value.trim() ? durationIn(delay, "Delay") : undefined,
      attributes: attributes.changes(),
    };
    const { results } = await call("POST", pathOf(track, "batch"), { body: { messages: [message] } });
    const [{ id, repeat }] = results;
    return repeat ? `Nothing new was sent: message ${id} has that key.` : `Sent message ${id}.`;
  });
}

/** @param {Track} track @param {Message} message */
export function cancel(track, { id, state, sequence }) {
  const held = state === "in_flight" && " The receiver that holds it may still finish its work.";
  const warning = h("p", {}, `It leaves ${track.info.name} for good.`, held);
  ask({ title: `Cancel message ${id}?`, verb: "Cancel the message", danger: true }, [warning], async () => {
    await call("DELETE", pathOf(track, "messages", id), { query: { sequence: sequence ?? "" } });
    return `Cancelled message ${id}.`;
  });
}

/** @param {Track} track */
export function redrive(track) {
  const { name, ready } = track.info;
  const [to, rate] = [input("to"), input("rate", { inputmode: "decimal" })];
  const content = [
    h("p", {}, `Moves ${counted(ready, "ready message")} to another queue, with attempts reset.`),
    field("To", to, "Empty: back to where each was dead-lettered from."),
    field("Rate", rate, "Messages a second. Empty: as fast as possible."),
  ];
  ask({ title: `Redrive ${name}`, verb: "Redrive" }, content, async () => {
    const body = { to: to.value.trim(), rate: numberIn(rate, "Rate") };
    const { total } = await call("POST", pathOf(track, "redrive"), { body });
    return `Redriving ${counted(total, "message")}.`;
  });
}

/**
 * Has the name typed, so that a slip of the hand loses nothing.
 * @param {Track} track @param {string} verb @param {() => Promise<string>} destroy
 */
async function confirmByName(track, verb, destroy) {
  const { name } = track.info;
  /** The page's own figures may be old. @type {Info | void} */
  const fresh = await call("GET", pathOf(track)).catch((error) => notify(reasonOf(error), true));
  if (!fresh) return;
  const held = backlogOf(fresh);
  const typed = input("confirm", { required: true });
  const content = [
    h("p", {}, `Every message in it is lost: ${counted(held, "message")} now. This cannot be undone.`),
    field(`Type ${name} to confirm`, typed),
  ];
  ask({ title: `${verb} ${name}?`, verb, danger: true }, content, async () => {
    if (typed.value.trim() !== name) throw new Error(`That is not the ${nounOf(track.kind)}'s name.`);
    return destroy();
  });
}

/** @param {Track} track */
export function purge(track) {
  return confirmByName(track, "Purge", async () => {
    const { purged } = await call("POST", pathOf(track, "purge"));
    return `Purged ${counted(purged, "message")}.`;
  });
}

/** @param {Track} track */
export function remove(track) {
  return confirmByName(track, "Delete", async () => {
    await call("DELETE", pathOf(track));
    catalogs[track.kind].tracks.delete(track.info.name);
    location.hash = `#/${track.kind}`;
    return `Deleted ${track.info.name}.`;
  });
}

/** @param {Track} topic */
export function subscribe(topic) {
  const queue = input("queue", { required: true });
  const content = [field("Queue", queue, "It gets a copy of each message.")];
  ask({ title: `Subscribe a queue to ${topic.info.name}`, verb: "Subscribe" }, content, async () => {
    await call("PUT", pathOf(topic, "subscriptions", queue.value.trim()));
    return `Subscribed ${queue.value.trim()}.`;
  });
}

/** @param {Track} topic @param {string} queue */
export function unsubscribe(topic, queue) {
  const warning = h("p", {}, `It keeps what it holds, and gets no more copies from ${topic.info.name}.`);
  ask({ title: `Unsubscribe ${queue}?`, verb: "Unsubscribe", danger: true }, [warning], async () => {
    await call("DELETE", pathOf(topic, "subscriptions", queue));
    return `Unsubscribed ${queue}.`;
  });
}
