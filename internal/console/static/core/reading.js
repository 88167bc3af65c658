// What the page has read from the broker. A view asks for what it needs each time it is drawn;
// that starts a call when one is due, and the answer has the page drawn again.

import { codeOf } from "./api.js";
import { redraw } from "./dom.js";

export const turnSeconds = 2;

/** Seconds on a clock that never steps. */
export const now = () => performance.now() / 1000;

let turns = 0;
let changes = 0;
/** @type {Map<string, Reading<any>>} */
const readings = new Map();
const used = new Set();

/** As a version, this has something read at every turn. */
export const turn = () => turns;

export function nextTurn() {
  turns++;
  redraw();
}

/** Has everything read again, as after an action. */
export function readAgain() {
  changes++;
  redraw();
}

/** @template T */
export class Reading {
  /** The last answer, which a failure does not wipe. @type {T | undefined} */
  value;
  /** When that came. @type {number | undefined} */
  at;
  /** Why the last call failed, if it did. @type {unknown} */
  failure;
  /** @type {{stop: AbortController, at: number} | undefined} */
  #running;
  /** @type {{version: unknown, changes: number, turns: number} | undefined} */
  #asked;

  /** For how long the present call has had no answer. */
  get waited() {
    return this.#running ? now() - this.#running.at : 0;
  }

  /** @param {unknown} version */
  #isDue(version) {
    const asked = this.#asked;
    if (!asked || asked.changes !== changes) return true;
    if (codeOf(this.failure) === "unavailable") return asked.turns !== turns;
    return version !== undefined && version !== asked.version;
  }

  /** One call at a time, so that a slow broker is asked less. @param {Load<T>} load @param {unknown} version */
  async update(load, version) {
    if (this.#running || !this.#isDue(version)) return;
    const stop = new AbortController();
    [this.#running, this.#asked] = [
      { stop, at: now() },
      { version, changes, turns },
    ];
    try {
      [this.value, this.at, this.failure] = [await load(stop.signal, this.value), now(), undefined];
    } catch (error) {
      this.failure = error;
    }
    this.#running = undefined;
    if (!stop.signal.aborted) redraw();
  }

  stop() {
    this.#running?.stop.abort();
  }
}

/** @template T @typedef {(signal: AbortSignal, before?: T) => Promise<T>} Load an async function */

/**
 * @template T
 * @param {unknown[]} key says what is read
 * @param {Load<T>} load
 * @param {unknown | ((value?: T) => unknown)} [version] it is read again when this changes; undefined keeps it still
 * @returns {Reading<T>}
 */
export function read(key, load, version) {
  const name = JSON.stringify(key);
  const reading = readings.get(name) ?? new Reading();
  readings.set(name, reading);
  used.add(name);
  reading.update(load, typeof version === "function" ? version(reading.value) : version);
  return reading;
}

/** Ends the readings that no view has asked for since the last call, and with them their searches. */
export function forgetUnused() {
  for (const [name, reading] of readings) {
    if (used.has(name)) continue;
    reading.stop();
    readings.delete(name);
  }
  used.clear();
}
