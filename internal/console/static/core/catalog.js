// Every queue, or every topic, kept up to date at a cost that does not grow
// with their number: each turn reads one page of the listing, and the few that
// are on the screen.

import { call } from "./api.js";
import { now, read, turn } from "./reading.js";
import { Track } from "./track.js";

export const pageSize = 400;
/** The first reading does not pause between pages, and takes larger ones. */
const firstPageSize = 2500;

export class Catalog {
  /** @type {Map<string, Track>} */
  tracks = new Map();
  /** The queues that send their dead letters to each name. @type {Map<string, string[]>} */
  feeders = new Map();
  /** Whether the listing has been read to its end at least once. */
  complete = false;
  #after = "";

  /** @param {Kind} kind */
  constructor(kind) {
    this.kind = kind;
  }

  /** @param {string} page a new one has it read at once @param {string[]} names on the screen */
  watch(page, names) {
    const load = async (/** @type {AbortSignal} */ signal) => {
      await this.#advance(names, signal);
      return true;
    };
    return read([this.kind, page], load, this.complete ? turn() : `after ${this.#after}`);
  }

  /** Reads the next page, and those of the names that are not on it. @param {string[]} names @param {AbortSignal} signal */
  async #advance(names, signal) {
    const after = this.#after;
    const { page, next } = await this.#list({ after, limit: this.complete ? pageSize : firstPageSize }, signal);
    const listed = new Set(page.map((info) => info.name));
    const covered = (/** @type {string} */ name) => name > after && (next === "" || name <= next);
    for (const name of this.tracks.keys()) {
      if (covered(name) && !listed.has(name)) this.tracks.delete(name);
    }
    await Promise.all(names.filter((name) => !covered(name)).map((name) => this.#read(name, signal)));
    this.#after = next;
    this.complete ||= next === "";
    this.#findFeeders();
  }

  /**
   * A name is the first with itself as a prefix. Unlike a path, this reaches "." too.
   * @param {string} name @param {AbortSignal} signal
   */
  async #read(name, signal) {
    const { page } = await this.#list({ prefix: name, limit: 1 }, signal);
    if (page[0]?.name !== name) this.tracks.delete(name);
  }

  /** @param {Record<string, string | number>} query @param {AbortSignal} signal */
  async #list(query, signal) {
    /** @type {Listing} */
    const listing = await call("GET", [this.kind], { query, signal });
    const page = listing[this.kind] ?? [];
    const at = now();
    for (const info of page) {
      const known = this.tracks.get(info.name);
      const track = known?.info.created_at === info.created_at ? known : new Track(this.kind, info);
      track.record(info, at);
      this.tracks.set(info.name, track);
    }
    return { page, next: listing.next ?? "" };
  }

  #findFeeders() {
    this.feeders.clear();
    for (const [name, { info }] of this.tracks) {
      const target = info.settings.dead_letter;
      if (!target) continue;
      if (!this.feeders.has(target)) this.feeders.set(target, []);
      this.feeders.get(target)?.push(name);
    }
  }
}

export const catalogs = { queues: new Catalog("queues"), topics: new Catalog("topics") };
