// The page of all queues, or of all topics: first what needs attention, then a table.

import { create } from "./action.js";
import { advice, readLastError } from "./advice.js";
import { catalogs, pageSize, turnSeconds } from "./catalog.js";
import { backlogChart, backlogSpark, rateChart, rateSpark } from "./chart.js";
import { input } from "./dialog.js";
import { button, h, link, redraw } from "./dom.js";
import { findingsOf, severity } from "./finding.js";
import { count, counted, nounOf, rate, span } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Finding } from "./finding.js" */
/** @import { Track } from "./track.js" */
/** @typedef {{track: Track, findings: Finding[], rank: number}} Row */
/**
 * @typedef {object} Column
 * @property {string} label
 * @property {string} style
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number} [order] largest first
 * @property {Kind} [only]
 */

const rowsOnPage = 25;
const mostAdvised = 4;

/**
 * @param {string} label
 * @param {(track: Track) => number | undefined} value
 * @param {(n: number) => string} format
 * @param {Kind} [only]
 * @returns {Column}
 */
function numeric(label, value, format, only) {
  const cell = (/** @type {Row} */ { track }) => {
    const n = value(track);
    return h("span", { class: !n && "quiet" }, n === undefined ? "–" : format(n));
  };
  return { label, style: "number", cell, order: ({ track }) => value(track) ?? 0, only };
}

/** @type {Column[]} */
const columns = [
  { label: "Name", style: "subject", cell: ({ track }) => link(track.kind, track.info.name), order: () => 0 },
  { label: "Status", style: "status", cell: status, order: ({ rank }) => rank },
  numeric("Ready", ({ info }) => info.ready, count),
  numeric("In flight", ({ info }) => info.in_flight, count, "queues"),
  numeric("Delayed", ({ info }) => info.delayed, count, "queues"),
  numeric("Queues", ({ info }) => info.subscriptions?.length ?? 0, count, "topics"),
  numeric("Oldest", (track) => (track.backlog > 0 ? track.info.oldest_age : undefined), span),
  { label: "Backlog", style: "trend", cell: ({ track }) => backlogSpark(track) },
  numeric("In", (track) => track.rate("arrived"), rate),
  numeric("Done", (track) => track.rate(track.exit), rate),
  { label: "Rates", style: "trend", cell: ({ track }) => rateSpark(track) },
  { label: "Outlook", style: "outlook", cell: ({ track }) => outlook(track) },
];

/** @param {Row} row */
function status({ findings }) {
  const badges = findings.map(({ tone, title }) => h("span", { class: `badge ${tone}` }, title));
  return h("div", { class: "badges" }, badges.length > 0 ? badges : h("span", { class: "badge good" }, "OK"));
}

/** @param {Track} track */
export function outlook(track) {
  const { text, tone } = track.outlook();
  return h("span", { class: `forecast ${tone}` }, text);
}

/** Ranks are coarse so that rows stay put while the numbers move. @param {Track} track @returns {Row} */
function rowOf(track) {
  const findings = findingsOf(track);
  const busy = track.backlog > 0 || track.rate("arrived") ? 0.5 : 0;
  const magnitude = findings.length > 0 ? Math.floor(Math.log10(track.backlog + 1)) / 100 : 0;
  return { track, findings, rank: (findings.length > 0 ? severity[findings[0].tone] : 0) + busy + magnitude };
}

/** @param {Row} a @param {Row} b */
const byName = (a, b) => (a.track.info.name < b.track.info.name ? -1 : 1);

/** Each cause gets a place before any gets two, so that a common one hides no other. @param {Row[]} rows */
function worstOf(rows) {
  rows.sort((a, b) => b.rank - a.rank || byName(a, b));
  const causes = new Set();
  const firsts = rows.filter(({ findings: [{ title }] }) => !causes.has(title) && causes.add(title));
  const chosen = [...new Set([...firsts, ...rows.slice(0, mostAdvised)])].slice(0, mostAdvised);
  return rows.filter((row) => chosen.includes(row));
}

export class ListPage {
  filter = "";
  column = columns[1];
  start = 0;
  /** @type {Row[]} */
  shown = [];
  /** @type {Row[]} */
  advised = [];

  /** @param {Kind} kind */
  constructor(kind) {
    this.kind = kind;
    this.title = kind === "queues" ? "Queues" : "Topics";
  }

  watched() {
    return [...new Set([...this.advised, ...this.shown].map(({ track }) => track.info.name))];
  }

  async update() {
    await Promise.all(this.advised.map(({ track }) => readLastError(track, findingsOf(track))));
  }

  /** @returns {Child[]} */
  render() {
    const { tracks, complete } = catalogs[this.kind];
    const needle = this.filter.trim().toLowerCase();
    const rows = [...tracks.values()].filter(({ info }) => info.name.toLowerCase().includes(needle)).map(rowOf);
    const troubled = rows.filter(({ rank }) => rank >= severity.warn);
    this.advised = worstOf(troubled);

    const order = this.column.order ?? (() => 0);
    rows.sort((a, b) => order(b) - order(a) || byName(a, b));
    if (this.start >= rows.length) this.start = 0;
    this.shown = rows.slice(this.start, this.start + rowsOnPage);
    return [
      h("div", { class: "heading" }, h("h1", {}, this.headline(rows.length, troubled.length)), this.tools()),
      this.attention(),
      complete && tracks.size === 0 && this.welcome(),
      rows.length > 0 && this.table(),
      this.pager(rows.length),
      needle === "" && this.spotlight(),
    ];
  }

  /** @param {number} total @param {number} troubled */
  headline(total, troubled) {
    const { complete, tracks } = catalogs[this.kind];
    const all = counted(total, this.filter.trim() ? `matching ${nounOf(this.kind)}` : nounOf(this.kind));
    if (!complete) return `Reading ${this.kind}: ${count(tracks.size)} so far…`;
    if (troubled === 0) return total > 0 ? `${all}, nothing stuck` : all;
    const share = troubled < total ? `${count(troubled)} of ${all}` : all;
    return `${share} ${troubled === 1 ? "needs" : "need"} attention`;
  }

  tools() {
    const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) => this.change({ filter: target.value });
    const label = `Filter ${this.kind}`;
    return h(
      "div",
      { class: "tools" },
      input("filter", {
        type: "search",
        value: this.filter,
        placeholder: `${label} ( / )`,
        "aria-label": label,
        oninput,
      }),
      button(`New ${nounOf(this.kind)}…`, () => create(this.kind)),
    );
  }

  /** @param {{filter?: string, column?: Column, start?: number}} view */
  change(view) {
    Object.assign(this, { start: 0 }, view);
    redraw();
  }

  attention() {
    const items = this.advised.map(({ track, findings }) =>
      advice(track, findings[0], link(this.kind, track.info.name)),
    );
    return items.length > 0 && h("ul", { class: "findings" }, items);
  }

  welcome() {
    const command = `vowq ${nounOf(this.kind)} create NAME`;
    return h("p", { class: "panel blank" }, "Create one here, with ", h("code", {}, command), ", or from any client.");
  }

  table() {
    const used = columns.filter(({ only = this.kind }) => only === this.kind);
    const header = (/** @type {Column} */ column) => {
      const sorted = column === this.column && (column === columns[0] ? "ascending" : "descending");
      const label = column.order ? button(column.label, () => this.change({ column })) : column.label;
      return h("th", { class: column.style, scope: "col", "aria-sort": sorted }, label);
    };
    const line = (/** @type {Row} */ row) => {
      const cells = used.map(({ style, label, cell }) => h("td", { class: style, "data-label": label }, cell(row)));
      return h("tr", { "data-key": row.track.info.name }, cells);
    };
    const head = h("thead", {}, h("tr", {}, used.map(header)));
    return h("table", { class: "panel list", "aria-label": this.title }, head, h("tbody", {}, this.shown.map(line)));
  }

  /** @param {number} total */
  pager(total) {
    if (total <= rowsOnPage) return undefined;
    const end = this.start + this.shown.length;
    const sweep = Math.ceil(catalogs[this.kind].tracks.size / pageSize) * turnSeconds;
    return h(
      "nav",
      { class: "pager", "aria-label": "Pages" },
      button("Previous", () => this.change({ start: this.start - rowsOnPage }), { disabled: this.start === 0 }),
      button("Next", () => this.change({ start: end }), { disabled: end === total }),
      h("span", {}, `${count(this.start + 1)}–${count(end)} of ${count(total)}`),
      sweep > turnSeconds && h("span", { class: "quiet" }, `These are live; the others are read every ${span(sweep)}.`),
    );
  }

  /** The first row's charts, when the table leaves room for them. */
  spotlight() {
    const track = this.shown[0]?.track;
    if (!track || this.shown.length === rowsOnPage) return undefined;
    return h(
      "section",
      { class: "spotlight", "data-key": track.info.name },
      h("h2", {}, link(this.kind, track.info.name), outlook(track)),
      h("div", { class: "columns" }, backlogChart(track), rateChart(track)),
    );
  }
}
