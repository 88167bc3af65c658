// Charts of a track's history. They stretch to their box, so their text is
// outside the drawing.

import { h, svg } from "../core/dom.js";
import { brief, count, rate, span, worded } from "../core/format.js";
import { backlogOf, historySeconds } from "../core/track.js";

/** @import { Track } from "../core/track.js" */
/** @typedef {{style: string, label: string, latest: string, values: (number | undefined)[]}} Series */

const side = 100;
const shortestSeconds = 30;

/** The time that a chart covers grows with what is known. @param {Track} track */
function secondsShown({ samples }) {
  return Math.min(historySeconds, Math.max(shortestSeconds, samples[samples.length - 1].at - samples[0].at));
}

/** A round number that is at least n, and whose half is round too. @param {number} n */
function ceiling(n) {
  if (n > 0 && n <= 0.5) return 10 ** Math.ceil(Math.log10(n)); // a slow rate
  if (n <= 10) return Math.max(2, 2 * Math.ceil(n / 2));
  const unit = 10 ** Math.floor(Math.log10(n) - 1);
  return unit * ([10, 12, 16, 20, 30, 40, 60, 80].find((step) => step * unit >= n) ?? 100);
}

/** @param {Track} track @param {Series[]} series @param {number} top @param {boolean} filled */
function drawing(track, series, top, filled) {
  const { samples } = track;
  const end = samples[samples.length - 1].at;
  const seconds = secondsShown(track);
  const shapes = series.map(({ style, values }) => {
    const points = values.flatMap((value, i) => {
      if (value === undefined) return [];
      return [[side * (1 - (end - samples[i].at) / seconds), side * (1 - value / top)].map((n) => n.toFixed(2))];
    });
    if (points.length < 2 || values.every((value) => !value)) return undefined;
    const line = points.join(" ");
    const area = filled && svg("polygon", { points: `${points[0][0]},${side} ${line} ${side},${side}` });
    return svg("g", { class: style }, area, svg("polyline", { points: line }));
  });
  return svg("svg", { viewBox: `0 0 ${side} ${side}`, preserveAspectRatio: "none", "aria-hidden": "true" }, shapes);
}

/** @param {Series[]} series */
const topOf = (series) => ceiling(Math.max(...series.flatMap(({ values }) => values.map((value) => value ?? 0))));

/** @param {Track} track @param {string} title @param {Series[]} series @param {boolean} filled */
function chart(track, title, series, filled) {
  const top = topOf(series);
  const legend = series.map((s) => h("li", { class: s.style }, `${s.label} `, h("b", {}, s.latest)));
  const axis = (/** @type {string} */ style, /** @type {string[]} */ labels) =>
    h(
      "div",
      { class: style, "aria-hidden": "true" },
      labels.map((label) => h("span", {}, label)),
    );
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", {}, h("h3", {}, title), h("ul", {}, legend)),
    axis("y", [top, top / 2, 0].map(brief)),
    drawing(track, series, top, filled),
    axis("x", [`${span(secondsShown(track))} ago`, "now"]),
  );
}

/** The states, stacked: each series includes those after it. @param {Track} track */
export function backlogChart(track) {
  /** @type {State[]} */
  const states = track.kind === "queues" ? ["ready", "delayed", "in_flight"] : ["ready"];
  const series = states.map((state, i) => ({
    style: state,
    label: worded(state),
    latest: count(track.info[state]),
    values: track.samples.map((sample) => states.slice(i).reduce((sum, lower) => sum + sample[lower], 0)),
  }));
  return chart(track, "Backlog", series, true);
}

/** @type {Record<Kind, [keyof Rates, string][]>} */
const flows = {
  queues: [
    ["arrived", "In"],
    ["done", "Done"],
    ["failed", "Failed"],
    ["lost", "Left unworked"],
  ],
  topics: [
    ["arrived", "In"],
    ["done", "Copied"],
  ],
};

/** @param {Track} track */
export function rateChart(track) {
  const series = flows[track.kind].map(([flow, label]) => ({
    style: flow,
    label,
    latest: rate(track.rates?.[flow]),
    values: track.samples.map(({ rates }) => rates?.[flow]),
  }));
  return chart(track, "Rates", series, false);
}

/** @param {Track} track */
export function backlogSpark(track) {
  const series = [{ style: "ready", label: "", latest: "", values: track.samples.map(backlogOf) }];
  return h("div", { class: "spark" }, drawing(track, series, topOf(series), true));
}
