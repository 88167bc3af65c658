// The page of all queues, or of all topics: first what needs attention, then a table.

import { go, parameter } from "../core/address.js";
import { catalogs, pageSize } from "../core/catalog.js";
import { button, h } from "../core/dom.js";
import { count, counted, nounOf, rate, span, tally } from "../core/format.js";
import { turnSeconds } from "../core/reading.js";
import { maySomewhere } from "../core/rights.js";
import { create } from "../form/queue.js";
import { backlogChart, backlogSpark, rateChart } from "../view/chart.js";
import { findingCard, findingsOf, outlook, severity, tones } from "../view/diagnosis.js";
import { badge, blank, filterBox, link, pageOf, table } from "../view/parts.js";

/** @import { Page } from "../main.js" */
/** @import { Track } from "../core/track.js" */
/** @typedef {{track: Track, findings: Finding[], rank: number}} Row */
/**
 * A column with a key can be sorted: by order, the largest first, and then by name.
 * @typedef {import("../view/parts.js").Column<Row> & {key?: string, order?: (row: Row) => number, only?: Kind}} Column
 */

const rowsOnPage = 25;
const mostAdvised = 4;

/**
 * @param {string} label @param {(track: Track) => number | undefined} value @param {(n: number) => string} format @param {Kind} [only]
 * @returns {Column}
 */
function numeric(label, value, format, only) {
  const cell = (/** @type {Row} */ { track }) => {
    const n = value(track);
    return h("span", { class: !n && "quiet" }, n === undefined ? "–" : format(n));
  };
  const key = label.toLowerCase().replace(" ", "_");
  return { label, key, style: "number", cell, order: ({ track }) => value(track) ?? 0, only };
}

/** @type {Column[]} */
const columns = [
  { label: "Name", key: "name", style: "subject", cell: ({ track }) => link(track.kind, track.name) },
  { label: "Status", key: "status", style: "status", cell: status, order: ({ rank }) => rank },
  { ...numeric("Backlog", (track) => track.backlog, count), style: "number total" },
  { label: "Trend", style: "trend", cell: ({ track }) => backlogSpark(track) },
  { ...numeric("Ready", ({ info }) => info.ready, tally, "queues"), style: "number minor" },
  numeric("In flight", ({ info }) => info.in_flight, tally, "queues"),
  numeric("Delayed", ({ info }) => info.delayed, tally, "queues"),
  numeric("Queues", ({ info }) => info.subscriptions?.length ?? 0, count, "topics"),
  numeric("Oldest", (track) => (track.backlog > 0 ? track.info.oldest_age : undefined), span),
  numeric("In", (track) => track.rates?.arrived, rate),
  numeric("Done", (track) => track.rates?.done, rate),
  { label: "Outlook", style: "outlook", cell: ({ track }) => outlook(track) },
];

/** One line however much is wrong, so that rows keep their height. @param {Row} row */
function status({ track, findings }) {
  if (!track.info.diagnosis) return badge("quiet", "Unknown"); // the leader runs an earlier release
  if (findings.length === 0) return badge("good", "OK");
  const more = findings.length > 1 && h("span", { class: "quiet" }, `+${findings.length - 1}`);
  const title = findings.map((finding) => finding.title).join("\n");
  return h("div", { class: "badges", title }, badge(tones[findings[0].level], findings[0].title), more);
}

/** Ranks are coarse so that rows stay put while the numbers move. @param {Track} track @returns {Row} */
function rowOf(track) {
  const findings = findingsOf(track);
  const busy = track.backlog > 0 || track.rates?.arrived ? 0.5 : 0;
  const magnitude = findings.length > 0 ? Math.floor(Math.log10(track.backlog + 1)) / 100 : 0;
  return { track, findings, rank: (findings.length > 0 ? severity[findings[0].level] : 0) + busy + magnitude };
}

/** @param {Row} a @param {Row} b */
const byName = (a, b) => (a.track.name < b.track.name ? -1 : 1);

/** Each cause gets a place before any gets two, so that a common one hides no other. @param {Row[]} rows */
function worstOf(rows) {
  rows.sort((a, b) => b.rank - a.rank || byName(a, b));
  const causes = new Set();
  const firsts = rows.filter(({ findings: [{ code }] }) => !causes.has(code) && causes.add(code));
  const chosen = [...new Set([...firsts, ...rows.slice(0, mostAdvised)])].slice(0, mostAdvised);
  return rows.filter((row) => chosen.includes(row));
}

/** Sorts the rows as the address says, and gives the columns headings that change that. @param {Kind} kind @param {Row[]} rows */
function sort(kind, rows) {
  const used = columns.filter(({ only = kind }) => only === kind);
  const chosen = used.find(({ key }) => key === parameter("sort")) ?? columns[1];
  const [order = () => 0, reversed] = [chosen.order, parameter("reverse") !== ""];
  rows.sort((a, b) => (reversed ? -1 : 1) * (order(b) - order(a) || byName(a, b)));
  return used.map((column) => {
    const { key, label, style } = column;
    if (!key) return column;
    const sorted = column === chosen && (Boolean(column.order) === reversed ? "ascending" : "descending");
    const choose = () => go({ sort: key, reverse: column === chosen && !reversed ? "yes" : "", page: "" });
    return {
      ...column,
      head: h(
        "th",
        { class: style, scope: "col", "aria-sort": sorted },
        button(label, choose, { "data-repeats": true }),
      ),
    };
  });
}

/** @param {Kind} kind @param {number} total @param {number} troubled */
function headline(kind, total, troubled) {
  const { complete, tracks } = catalogs[kind];
  const all = counted(total, parameter("filter").trim() ? `matching ${nounOf(kind)}` : nounOf(kind));
  if (!complete) return `Reading ${kind}: ${count(tracks.size)} so far…`;
  if (troubled === 0) return total > 0 ? `${all}, nothing stuck` : all;
  const share = troubled < total ? `${count(troubled)} of ${all}` : all;
  return `${share} ${troubled === 1 ? "needs" : "need"} attention`;
}

/** The first row's charts. @param {Track} track */
function spotlight(track) {
  return h(
    "section",
    { class: "spotlight", "data-key": track.name },
    h("h2", {}, link(track.kind, track.name), outlook(track)),
    h("div", { class: "columns" }, backlogChart(track), rateChart(track)),
  );
}

/** @param {Kind} kind @returns {Page} */
export function listPage(kind) {
  const title = kind === "queues" ? "Queues" : "Topics";
  const catalog = catalogs[kind];
  const needle = parameter("filter").trim().toLowerCase();
  const rows = [...catalog.tracks.values()].filter(({ name }) => name.toLowerCase().includes(needle)).map(rowOf);
  const troubled = rows.filter(({ rank }) => rank >= severity.warning);
  const advised = worstOf(troubled);
  const sortable = sort(kind, rows);
  const { shown, pager } = pageOf(rows, rowsOnPage, "page");
  const source = catalog.watch("", [...new Set([...advised, ...shown].map(({ track }) => track.name))]);

  const tools = [
    filterBox("filter", `Filter ${kind} ( / )`, "page"),
    maySomewhere("admin") && button(`New ${nounOf(kind)}…`, () => create(kind)),
  ];
  const cards = advised.map(({ track, findings }) => findingCard(track, findings[0], link(kind, track.name)));
  const sweep = Math.ceil(catalog.tracks.size / pageSize) * turnSeconds;
  const pace = sweep > turnSeconds && `These are live; the others are read every ${span(sweep)}.`;
  const welcome = maySomewhere("admin")
    ? blank("Create one here, with ", h("code", {}, `vowq ${nounOf(kind)} create NAME`), ", or from any client.")
    : blank("There is none that this key may see.");
  const content = [
    h(
      "div",
      { class: "heading" },
      h("h1", {}, headline(kind, rows.length, troubled.length)),
      h("div", { class: "tools" }, tools),
    ),
    cards.length > 0 && h("ul", { class: "findings" }, cards),
    catalog.complete && catalog.tracks.size === 0 && h("div", { class: "panel", "data-key": "welcome" }, welcome),
    rows.length > 0 &&
      h(
        "div",
        { class: "catalog panel" },
        pager && h("div", { class: "notes" }, h("span", { class: "age quiet" }, pace), pager),
        table(title, sortable, shown, ({ track }) => track.name),
      ),
    needle === "" && rows.length > 0 && !pager && spotlight(shown[0].track),
  ];
  return { title, source, content };
}
