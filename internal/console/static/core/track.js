// What the broker said of one queue or topic while the console watched, for the charts.

export const historySeconds = 300;

/** @typedef {Record<State, number> & {at: number, rates?: Rates}} Sample */

/** @param {Record<State, number>} states */
export const backlogOf = (states) => states.ready + states.in_flight + states.delayed;

export class Track {
  /** @type {Sample[]} */
  samples = [];

  /** @param {Kind} kind @param {Info} info */
  constructor(kind, info) {
    this.kind = kind;
    this.info = info;
  }

  /** @param {Info} info @param {number} at */
  record(info, at) {
    this.info = info;
    const { ready, in_flight, delayed } = info;
    this.samples.push({ at, ready, in_flight, delayed, rates: this.rates });
    while (this.samples.length > 2 && this.samples[1].at < at - historySeconds) this.samples.shift();
  }

  get name() {
    return this.info.name;
  }

  /** Its path under /v1. */
  get path() {
    return [this.kind, this.name];
  }

  get backlog() {
    return backlogOf(this.info);
  }

  get rates() {
    return this.info.diagnosis?.outlook.rates;
  }

  /** Changes whenever a message comes, goes or changes its state. */
  get version() {
    const { ready, in_flight, delayed, counts } = this.info;
    return [ready, in_flight, delayed, counts.arrived, counts.delivered].join();
  }
}
