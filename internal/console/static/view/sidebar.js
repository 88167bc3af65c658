// What stands beside a queue's or topic's messages: push, tasks, connections, settings and totals.

import { parameter } from "../core/address.js";
import { catalogs } from "../core/catalog.js";
import { button, h } from "../core/dom.js";
import { count, duration, exactRate, exactSize, relative, worded } from "../core/format.js";
import { may, maySomewhere } from "../core/rights.js";
import { stopTask } from "../form/bulk.js";
import { putBack } from "../form/field.js";
import { subscribe, unsubscribe, unsubscribeURL } from "../form/queue.js";
import { settingsOf } from "../form/settings.js";
import { totals } from "../tables_gen.js";
import { badge, definitions, filterBox, link, pageOf, panel } from "./parts.js";
import { pushPanel } from "./push.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Track } from "../core/track.js" */

const namesOnPage = 10;
const tasksShown = 3;

/** @satisfies {Record<Setting["type"], (value: any) => Child>} */
const shows = {
  duration,
  count,
  size: exactSize,
  rate: exactRate,
  queue: (name) => link("queues", name),
  flag: () => "yes",
  url: (url) => h("code", {}, url),
  secret: () => "set",
};

/**
 * A list of names that may run to thousands.
 * @param {string} title @param {string} key starts the names of its parameters
 * @param {string[]} names @param {(name: string) => Child} item @param {Child} [tool]
 */
function namesPanel(title, key, names, item, tool) {
  const needle = parameter(key).trim().toLowerCase();
  const matching = names.filter((name) => name.toLowerCase().includes(needle));
  const { shown, pager } = pageOf(matching, namesOnPage, `${key}_page`);
  const long = names.length > namesOnPage || needle !== "";
  const filter = long && filterBox(key, `Filter ${count(names.length)} names`, `${key}_page`);
  const items = shown.map((name) => h("li", { "data-key": name }, item(name)));
  return panel(
    title,
    Boolean(long || tool) && h("div", { class: "heading" }, h("div", { class: "tools" }, filter, tool), pager),
    h("ul", { class: "links" }, items),
  );
}

/** @param {Track} topic */
export function subscriptionsPanel(topic) {
  const { subscriptions = [], missing_queues = [], url_subscriptions = [] } = topic.info;
  const urls = new Map(url_subscriptions.map((one) => [one.queue, one]));
  const manages = may("receive", topic.name);
  const item = (/** @type {string} */ queue) => {
    const ofURL = urls.get(queue);
    const end = () => (ofURL ? unsubscribeURL(topic, ofURL) : unsubscribe(topic, queue));
    return [
      missing_queues.includes(queue) ? h("span", {}, `${queue} (missing)`) : link("queues", queue),
      ofURL &&
        h("span", { class: "url" }, !ofURL.confirmed && badge("warn", "Not confirmed"), " ", h("code", {}, ofURL.url)),
      manages && may("admin", queue) && button("Unsubscribe…", end, { "aria-label": `Unsubscribe ${queue}` }),
    ];
  };
  const tool = manages && maySomewhere("admin") && button("Subscribe a queue…", () => subscribe(topic));
  return namesPanel("Subscriptions", "subscriber", [...new Set([...subscriptions, ...urls.keys()])].sort(), item, tool);
}

/** @param {Track} track */
function tasksPanel({ path, name, info }) {
  const kinds = /** @type {const} */ (["redrive", "replay"]);
  const tasks = kinds.flatMap((kind) =>
    (info[`${kind}s`] ?? []).slice(0, tasksShown).map((task) => ({ kind, ...task })),
  );
  const items = tasks.map(({ kind, id, status, moved, skipped, total, to, failure, started_at }) => {
    const running = status === "running";
    const [tone, word] =
      status === "failed" ? ["bad", status] : !running && skipped > 0 ? ["warn", "incomplete"] : ["quiet", status];
    const progress = `${count(moved)} of ${count(total)}${to ? ` to ${to}` : ""}${skipped > 0 ? `, ${count(skipped)} skipped` : ""}`;
    return h(
      "li",
      { "data-key": id },
      h("p", {}, h("b", {}, worded(kind)), ` ${relative(started_at)} `, badge(running ? "note" : tone, word)),
      h("p", { class: "quiet" }, progress, failure && `: ${failure}`),
      running && may("admin", name) && button("Stop", () => stopTask(kind, path), { "aria-label": `Stop the ${kind}` }),
    );
  });
  return items.length > 0 && panel("Redrives and replays", h("ul", { class: "tasks" }, items));
}

/** The settings that are in use, and the tags. @param {Track} track */
function settingsPanel({ kind, info: { settings, declared } }) {
  const marked = (/** @type {string} */ name, /** @type {Child} */ value) =>
    [value, declared?.includes(name) && h("abbr", { class: "declared", title: putBack }, "file")].flat();
  const used = settingsOf(kind).filter(
    ({ name, neverNone }) => (neverNone || settings[name]) && !name.startsWith("push_"),
  );
  const tags = Object.entries(settings.tags ?? {});
  return panel(
    "Settings",
    definitions(
      used.map(({ name, label, type }) => [label, marked(name, shows[type](/** @type {never} */ (settings[name])))]),
      "facts",
    ),
    tags.length > 0 && h("h3", {}, "Tags"),
    definitions(
      tags.map(([name, value]) => [name, marked(`tags.${name}`, value)]),
      "tags facts",
    ),
    Boolean(declared?.length) &&
      h("p", { class: "quiet" }, "The config file puts back what is marked “file”, at the next start or reload."),
  );
}

/** @param {Track} track */
export function sidebar(track) {
  const { counts, topics } = track.info;
  const feeders = catalogs[track.kind].feeders.get(track.name);
  const used = totals.filter(([counter], i) => i === 0 || counts[counter] > 0);
  return h(
    "aside",
    {},
    pushPanel(track),
    tasksPanel(track),
    topics && namesPanel("Subscribed to", "topic", topics, (topic) => link("topics", topic)),
    feeders && namesPanel("Dead letters from", "feeder", feeders, (queue) => link("queues", queue)),
    settingsPanel(track),
    panel(
      "Totals",
      definitions(
        used.map(([counter, label]) => [label, count(counts[counter])]),
        "facts",
      ),
    ),
  );
}
