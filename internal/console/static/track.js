// What one queue or topic did while the console watched. The broker keeps only
// totals, so rates are their differences.

import { rate, span } from "./format.js";

export const historySeconds = 300;
const rateSeconds = 10;
/** Over less than this, one batch would pass for a rate. */
const shortestSeconds = 1;
/** A message younger than this is not waiting for anything yet. */
const promptSeconds = 3;
/** A backlog that changes by less than this share of the arrivals is steady. */
const noise = 0.03;

/** @typedef {Record<State, number> & {at: number, counts: Info["counts"]}} Sample */

/** @param {Record<State, number>} states */
export const backlogOf = (states) => states.ready + states.in_flight + states.delayed;

/** Seconds on a clock that never steps. */
export const now = () => performance.now() / 1000;

export class Track {
  /** @type {Sample[]} */
  samples = [];
  /** The last error of one of its messages, if the console has looked for one. */
  lastError = { text: "", at: -Infinity };

  /** @param {Kind} kind @param {Info} info */
  constructor(kind, info) {
    this.kind = kind;
    this.info = info;
  }

  /** @param {Info} info @param {number} at */
  record(info, at) {
    this.info = info;
    const { ready, in_flight, delayed, counts } = info;
    this.samples.push({ at, ready, in_flight, delayed, counts });
    while (this.samples.length > 2 && this.samples[1].at < at - historySeconds) this.samples.shift();
  }

  get backlog() {
    return backlogOf(this.info);
  }

  /** Whether ready messages have been there for longer than a delivery takes. */
  get waiting() {
    return this.info.ready > 0 && this.info.oldest_age >= promptSeconds;
  }

  /** The counter of work done. @returns {Counter} */
  get exit() {
    return this.kind === "queues" ? "deleted" : "handed_out";
  }

  /**
   * The two samples that cover the given time, or as much of it as is known.
   * @param {number} seconds @param {number} [end] the later one's index
   */
  interval(seconds, end = this.samples.length - 1) {
    const to = this.samples[end];
    let start = end;
    for (; start > 0; start--) {
      const covered = to.at - this.samples[start].at;
      // After a long gap, as in a hidden tab, a little of the present says more than the gap's average.
      const gap = this.samples[start].at - this.samples[start - 1].at;
      if (covered >= seconds || (covered >= shortestSeconds && gap > Math.max(seconds, rateSeconds))) break;
    }
    const from = this.samples[start];
    return { from, to, seconds: to.at - from.at };
  }

  /** A counter that restarted with the broker has not risen. @param {Counter} counter @param {number} seconds */
  rise(counter, seconds) {
    const { from, to } = this.interval(seconds);
    return Math.max(0, to.counts[counter] - from.counts[counter]);
  }

  /** Undefined until there are two samples. @param {Counter} counter @param {number} [end] */
  rate(counter, over = rateSeconds, end = undefined) {
    const { from, to, seconds } = this.interval(over, end);
    return seconds < shortestSeconds ? undefined : Math.max(0, to.counts[counter] - from.counts[counter]) / seconds;
  }

  /** Messages a second by which the backlog changes; zero if that is only noise. */
  growth() {
    const { from, to, seconds } = this.interval(rateSeconds);
    if (seconds < shortestSeconds) return undefined;
    // What an operator took out once says nothing about what follows.
    const removed = this.rise("purged", rateSeconds) + this.rise("cancelled", rateSeconds);
    const change = backlogOf(to) - backlogOf(from) + removed;
    return Math.abs(change) > noise * this.rise("arrived", rateSeconds) ? change / seconds : 0;
  }

  /** When the backlog will be empty, or why it will not. @returns {{text: string, tone: string}} */
  outlook() {
    const growth = this.growth();
    const moving = Boolean(this.rate(this.exit));
    const young = this.info.oldest_age < promptSeconds;
    if (moving && (young || this.backlog === this.info.in_flight)) return { text: "Keeping up", tone: "good" };
    if (this.backlog === 0) return { text: "Empty", tone: "quiet" };
    if (young && this.backlog === this.info.delayed - this.info.exhausted)
      return { text: "All delayed", tone: "quiet" };
    if (growth === undefined) return { text: "Measuring…", tone: "quiet" };
    if (growth > 0) return { text: `Growing by ${rate(growth)}`, tone: "bad" };
    if (growth < 0) return { text: `Empty in ${span(Math.ceil(this.backlog / -growth))}`, tone: "good" };
    return { text: moving ? "Not shrinking" : "Not moving", tone: "warn" };
  }
}
