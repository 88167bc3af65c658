// The actions on a whole queue or topic.

import { hrefOf } from "../core/address.js";
import { call, exchange } from "../core/api.js";
import { catalogs } from "../core/catalog.js";
import { h, input } from "../core/dom.js";
import { counted, nounOf } from "../core/format.js";
import { askWithCount, nameCheck } from "./bulk.js";
import { ask } from "./dialog.js";
import { blame, declaredNote, FieldError, field, nameIn, putBack } from "./field.js";
import { perform, warning } from "./notice.js";

/** @import { Track } from "../core/track.js" */

/** @param {string} text @param {boolean} declared */
export const mindingTheFile = (text, declared) => (declared ? warning(`${text} ${putBack}`) : text);

/** @param {Track} track @param {boolean} paused */
export const setPaused = ({ path, name, info }, paused) =>
  perform(path, async () => {
    await call("POST", [...path, paused ? "pause" : "resume"]);
    return mindingTheFile(`${paused ? "Paused" : "Resumed"} ${name}.`, Boolean(info.declared?.includes("paused")));
  });

/** @param {Kind} kind */
export function create(kind) {
  const [name, fifo] = [input("name"), input("fifo", { type: "checkbox" })];
  const content = [
    field("Name", name, "Letters, digits and _ - . : #"),
    kind === "queues" && field("FIFO", fifo, "Delivers each group in order. It cannot be changed later."),
  ];
  ask({ title: `New ${nounOf(kind)}`, verb: "Create" }, content, async () => {
    const wanted = nameIn(name);
    const created = exchange("PUT", [kind, wanted], { body: { fifo: fifo.checked } });
    const { status } = await created.catch(blame(name, "invalid", "denied", "conflict"));
    if (status !== 201) throw new FieldError(name, `a ${nounOf(kind)} named ${wanted} exists already.`);
    location.hash = hrefOf(kind, wanted);
    return `Created ${wanted}.`;
  });
}

/** @param {Track} track */
export function remove({ kind, path, name, info }) {
  const { element, check } = nameCheck(name);
  const tell = (/** @type {string} */ messages) =>
    `Every message in it is lost: ${messages} now. This cannot be undone.`;
  const dryRun = { method: "POST", path: [...path, "purge"], filter: {}, tell, evenIfNone: true };
  const declared =
    info.declared && declaredNote("The config file creates it again, empty, at the next start or reload.");
  const urls = info.url_subscriptions?.length ?? 0;
  const alsoLost = `That does not count what is on its way to ${counted(urls, "subscribed URL")}, which is lost too.`;
  const content = [urls > 0 && h("p", { class: "caution" }, alsoLost), declared, element];
  askWithCount({ title: `Delete ${name}?`, verb: "Delete", danger: true }, dryRun, content, async () => {
    check();
    await call("DELETE", path);
    catalogs[kind].tracks.delete(name);
    location.hash = hrefOf(kind);
    return `Deleted ${name}.`;
  });
}

/** The broker answers alike whether or not a call changes a subscription. @param {Track} topic @param {string} queue */
const isSubscribed = async (topic, queue) => Boolean((await call("GET", topic.path)).subscriptions?.includes(queue));

/** @param {Track} topic */
export function subscribe(topic) {
  const control = input("queue");
  const content = [field("Queue", control, "It gets a copy of each message.")];
  ask({ title: `Subscribe a queue to ${topic.name}`, verb: "Subscribe" }, content, async () => {
    const queue = nameIn(control);
    if (await isSubscribed(topic, queue)) throw new FieldError(control, `${queue} is subscribed already.`);
    await call("PUT", [...topic.path, "subscriptions", queue]).catch(blame(control, "not_found", "denied", "invalid"));
    return `Subscribed ${queue}.`;
  });
}

/** The queue of a URL's subscription goes with it. @param {Track} topic @param {{queue: string, url: string}} subscription */
export function unsubscribeURL(topic, { queue, url }) {
  const { element, check } = nameCheck(topic.name);
  const tell = (/** @type {string} */ messages) =>
    `Its queue is deleted, with all that is on its way: ${messages} now. This cannot be undone.`;
  const dryRun = { method: "POST", path: ["queues", queue, "purge"], filter: {}, tell, evenIfNone: true };
  const heading = { title: "Unsubscribe this URL?", verb: "Unsubscribe", danger: true };
  askWithCount(heading, dryRun, [h("p", {}, h("code", {}, url)), element], async () => {
    check();
    await call("GET", ["queues", queue]); // the next call succeeds even if it has gone
    await call("DELETE", [...topic.path, "subscriptions", queue]);
    return `Unsubscribed ${url}.`;
  });
}

/** @param {Track} topic @param {string} queue */
export function unsubscribe(topic, queue) {
  const content = [
    h("p", {}, `It keeps what it holds, and gets no more copies from ${topic.name}.`),
    topic.info.declared?.includes(`subscribers.${queue}`) && declaredNote(),
  ];
  ask({ title: `Unsubscribe ${queue}?`, verb: "Unsubscribe", danger: true }, content, async () => {
    if (!(await isSubscribed(topic, queue))) return warning(`Nothing was changed: ${queue} was not subscribed.`);
    await call("DELETE", [...topic.path, "subscriptions", queue]);
    return `Unsubscribed ${queue}.`;
  });
}
