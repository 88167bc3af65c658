// The page of one queue or topic.

import { hrefOf, parameter } from "../core/address.js";
import { catalogs } from "../core/catalog.js";
import { button, h, input, pauseButton } from "../core/dom.js";
import { count, nounOf, size, span } from "../core/format.js";
import { readAgain } from "../core/reading.js";
import { caller, may } from "../core/rights.js";
import { conditions, parseSearch } from "../core/search.js";
import { purge, redrive } from "../form/bulk.js";
import { send } from "../form/message.js";
import { remove, setPaused } from "../form/queue.js";
import { editSettings } from "../form/settings.js";
import { gauges } from "../tables_gen.js";
import { backlogChart, rateChart } from "../view/chart.js";
import { findingCard, findingsOf, outlook } from "../view/diagnosis.js";
import { groupsLabel, groupsPanel } from "../view/groups.js";
import { awaited, badge, definitions, tab } from "../view/parts.js";
import { deadPlace, historyPlace, ownPlace, placePanel } from "../view/place.js";
import { sidebar, subscriptionsPanel } from "../view/sidebar.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Page } from "../main.js" */
/** @import { Track } from "../core/track.js" */

/** @param {Kind} kind @param {string} name @returns {Page} */
export function detailPage(kind, name) {
  const track = catalogs[kind].tracks.get(name);
  const deadLetters = track?.info.settings.dead_letter;
  const source = catalogs[kind].watch(name, deadLetters ? [name, deadLetters] : [name]);
  if (!track || !caller()) {
    const missing = h("p", { class: "blank" }, `There is no such ${nounOf(kind)}, or this key may not see it.`);
    const content = [
      h("h1", {}, name),
      h("div", { class: "panel" }, source.value && !track ? missing : awaited(source)),
    ];
    return { title: name, source, content };
  }
  const findings = findingsOf(track).map((finding) => findingCard(track, finding));
  const tabs = tabsOf(track);
  const current = parameter("q") ? undefined : (tabs.find(({ key }) => key === parameter("tab")) ?? tabs[0]);
  const links = tabs.map((one) => tab(one.label, hrefOf(kind, name, { tab: one.key }), one === current));
  const content = [
    h("div", { class: "heading" }, heading(track), tools(track)),
    findings.length > 0 && h("ul", { class: "findings" }, findings),
    figures(track),
    h(
      "div",
      { class: "switcher" },
      h("nav", { "aria-label": "Views" }, links),
      may("receive", name) && searchBox(track),
    ),
    h(
      "div",
      { class: "stack", "data-key": current?.key ?? "search" },
      ...(current ? current.content() : results(track)),
    ),
  ];
  return { title: name, source, content };
}

/** @param {Track} track @returns {{key: string, label: string, content: () => Child[]}[]} */
function tabsOf(track) {
  const [own, dead] = [ownPlace(track), deadPlace(track)];
  const [isQueue, reads] = [track.kind === "queues", may("receive", track.name)];
  /** @type {Record<string, string>} */
  const failed = own.holdsDeadLetters ? {} : { failed: "true" };
  const errors = () => [
    placePanel({ ...own, title: own.holdsDeadLetters ? "Dead letters" : "Messages that have failed" }, failed, {
      byReason: true,
    }),
  ];
  return [
    { key: "", label: "Overview", content: () => overview(track) },
    isQueue && reads && { key: "errors", label: "Errors", content: errors },
    dead && { key: "dead", label: "Dead letters", content: () => [placePanel(dead, {}, { byReason: true })] },
    isQueue && reads && { key: "history", label: "History", content: () => [placePanel(historyPlace(track), {})] },
    isQueue && { key: "groups", label: groupsLabel(track), content: () => [groupsPanel(track)] },
  ].filter((one) => typeof one === "object");
}

/** @param {Track} track */
function overview(track) {
  const isTopic = track.kind === "topics";
  const main = h(
    "div",
    { class: "stack" },
    isTopic && subscriptionsPanel(track),
    placePanel(ownPlace(track), {}, { byState: true }),
  );
  return [
    h("div", { class: "columns", "data-key": "charts" }, backlogChart(track), rateChart(track)),
    h("div", { class: "columns uneven" }, main, sidebar(track)),
  ];
}

/** @param {Track} track */
function searchBox({ kind, name }) {
  const label = kind === "queues" ? "Search messages, dead letters and history" : "Search messages";
  const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    const q = String(new FormData(event.target).get("q")).trim();
    if (q === parameter("q")) readAgain();
    else location.hash = hrefOf(kind, name, { q });
  };
  const box = input("q", { type: "search", value: parameter("q"), placeholder: `${label} ( / )`, "aria-label": label });
  return h("form", { class: "tools", role: "search", onsubmit }, box, h("button", {}, "Search"));
}

/** One search, in each place that a message passes through. @param {Track} track @returns {Child[]} */
function results(track) {
  const { filter, problem } = parseSearch(parameter("q"));
  const terms = conditions.flatMap((name) => [h("code", {}, `${name}:`), " "]);
  const example = h("code", {}, 'group:acme since:1h error:"timed out"');
  const help = h(
    "p",
    { class: "help quiet" },
    "Text is looked for in every field, and letter case counts. Narrow it with ",
    terms,
    "as in ",
    example,
    ".",
  );
  if (problem) return [h("p", { class: "refusal", role: "alert" }, problem), help];
  const [own, dead] = [ownPlace(track), deadPlace(track)];
  return [
    help,
    placePanel({ ...own, title: `In the ${nounOf(track.kind)}` }, filter, { byReason: own.holdsDeadLetters }),
    dead && placePanel(dead, filter, { byReason: true }),
    track.kind === "queues" && placePanel(historyPlace(track), filter),
  ];
}

/** @param {Track} track */
function heading({ name, info }) {
  return h(
    "h1",
    {},
    h("span", {}, name),
    info.settings.fifo && badge("note", "FIFO"),
    info.ephemeral && badge("note", "Ephemeral"),
  );
}

/** @param {Track} track */
function tools(track) {
  const admin = [
    pauseButton(track.info.settings.paused, (paused) => setPaused(track, paused)),
    button("Settings…", () => editSettings(track)),
    track.kind === "queues" && button("Redrive…", () => redrive(track.path)),
    button("Purge…", () => purge(track.path), { class: "risky" }),
    button("Delete…", () => remove(track), { class: "risky" }),
  ];
  const sends = may("send", track.name) && button("Send…", () => send(track));
  return h("div", { class: "tools" }, sends, may("admin", track.name) && admin);
}

/** @param {Track} track */
function figures(track) {
  const { info } = track;
  return definitions(
    [
      ["Outlook", outlook(track)],
      ["Backlog", count(track.backlog)],
      ["Oldest", track.backlog > 0 ? span(info.oldest_age) : "–"],
      ["Size", size(info.bytes)],
      ["Receivers waiting", track.kind === "queues" && count(info.receivers)],
      ...gauges.map(([name, label]) => /** @type {[string, Child]} */ ([label, info[name] > 0 && count(info[name])])),
    ],
    "figures panel",
  );
}
