// The page of one queue or topic.

import * as actions from "./action.js";
import { advice, readLastError } from "./advice.js";
import { catalogs } from "./catalog.js";
import { backlogChart, rateChart } from "./chart.js";
import { button, definitions, h, link } from "./dom.js";
import { findingsOf } from "./finding.js";
import { count, nounOf, size, span } from "./format.js";
import { Groups } from "./groups.js";
import { outlook } from "./list.js";
import { Peek } from "./peek.js";
import { editSettings, settingsSummary } from "./settings.js";
import { gauges, totals } from "./tables_gen.js";

/** @import { Child } from "./dom.js" */
/** @import { Track } from "./track.js" */

const mostLinks = 100;

export class DetailPage {
  looked = false;

  /** @param {Kind} kind @param {string} name */
  constructor(kind, name) {
    this.kind = kind;
    this.title = name;
    this.peek = new Peek(kind, name);
    this.groups = kind === "queues" ? new Groups(name) : undefined;
  }

  get track() {
    return catalogs[this.kind].tracks.get(this.title);
  }

  watched() {
    return [this.title];
  }

  /** @param {boolean} changed whether an action came before */
  async update(changed) {
    const { track } = this;
    this.looked = true;
    if (!track) return;
    await Promise.all([
      readLastError(track, findingsOf(track)),
      (changed || !this.peek.taken) && this.peek.take(),
      this.groups?.read(),
    ]);
  }

  /** @returns {Child[]} */
  render() {
    const { track, kind } = this;
    if (!track) {
      const missing = `There is no such ${nounOf(kind)}, or this key may not see it.`;
      return [h("h1", {}, this.title), h("p", { class: "panel blank" }, this.looked ? missing : "Reading…")];
    }
    const findings = findingsOf(track).map((finding) => advice(track, finding));
    return [
      h("div", { class: "heading" }, heading(track), tools(track)),
      findings.length > 0 && h("ul", { class: "findings" }, findings),
      figures(track),
      h("div", { class: "columns", "data-key": "charts" }, backlogChart(track), rateChart(track)),
      this.groups?.render(track),
      h("div", { class: "columns uneven" }, this.peek.render(track), h("aside", {}, sidebar(track))),
    ];
  }
}

/** @param {Track} track */
function heading({ info }) {
  const badge = (/** @type {string} */ text) => h("span", { class: "badge note" }, text);
  return h(
    "h1",
    {},
    h("span", {}, info.name),
    info.settings.fifo && badge("FIFO"),
    info.ephemeral && badge("Ephemeral"),
  );
}

/** @param {Track} track */
function tools(track) {
  const { paused } = track.info.settings;
  return h(
    "div",
    { class: "tools" },
    button("Send…", () => actions.send(track)),
    button(paused ? "Resume" : "Pause", () => actions.setPaused(track, !paused)),
    button("Settings…", () => editSettings(track)),
    track.kind === "queues" && button("Redrive…", () => actions.redrive(track)),
    button("Purge…", () => actions.purge(track), { class: "risky" }),
    button("Delete…", () => actions.remove(track), { class: "risky" }),
  );
}

/** @param {Track} track */
function figures(track) {
  const { info } = track;
  return definitions(
    [
      ["At the current rates", outlook(track)],
      ["Backlog", count(track.backlog)],
      ["Oldest", track.backlog > 0 ? span(info.oldest_age) : "–"],
      ["Size", size(info.bytes)],
      ["Receivers waiting", track.kind === "queues" && count(info.receivers)],
      ...gauges.map(([name, label]) => /** @type {[string, Child]} */ ([label, info[name] > 0 && count(info[name])])),
    ],
    "panel figures",
  );
}

/** @param {string} title @param {Child[]} content */
const panel = (title, ...content) =>
  h("section", { class: "panel", "data-key": title }, h("h2", {}, title), ...content);

/** @param {string[]} names @param {(name: string) => Child} item */
function links(names, item) {
  const items = names.slice(0, mostLinks).map((name) => h("li", { "data-key": name }, item(name)));
  const rest = names.length - items.length;
  return h("ul", { class: "links" }, items, rest > 0 && h("li", { class: "quiet" }, `and ${count(rest)} more`));
}

/** @param {Track} track */
function sidebar(track) {
  const { name, counts, topics, subscriptions = [], missing_queues = [] } = track.info;
  const feeders = catalogs[track.kind].feeders.get(name);
  const subscription = (/** @type {string} */ queue) => [
    missing_queues.includes(queue) ? h("span", {}, `${queue} (missing)`) : link("queues", queue),
    button("Unsubscribe…", () => actions.unsubscribe(track, queue), { "aria-label": `Unsubscribe ${queue}` }),
  ];
  const subscribe = button("Subscribe a queue…", () => actions.subscribe(track));
  const used = totals.filter(([counter], i) => i === 0 || counts[counter] > 0);
  return [
    track.kind === "topics" && panel("Subscriptions", links(subscriptions, subscription), subscribe),
    topics &&
      panel(
        "Subscribed to",
        links(topics, (topic) => link("topics", topic)),
      ),
    feeders &&
      panel(
        "Dead letters from",
        links(feeders, (queue) => link("queues", queue)),
      ),
    panel("Settings", settingsSummary(track)),
    panel(
      "Totals",
      definitions(
        used.map(([counter, label]) => [label, count(counts[counter])]),
        "facts",
      ),
    ),
  ];
}
