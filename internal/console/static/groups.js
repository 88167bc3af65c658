// A queue's largest groups, and what each waits for.

import { setGroupPaused } from "./action.js";
import { call, reasonOf } from "./api.js";
import { button, h, redraw } from "./dom.js";
import { clip, count, relative, span } from "./format.js";

/** @import { Track } from "./track.js" */

const groupsOnPage = 10;
const nameLength = 80;

/** @type {Record<Group["waiting_for"], string>} */
const waits = {
  "": "–",
  workers: "A worker",
  rate: "Its rate",
  max_in_flight: "Its cap",
  paused: "A resume",
  pause_group: "A worker's pause to end",
  order: "An earlier message",
  delay: "A delay",
};

export class Groups {
  /** Where each page up to this one starts. */
  trail = [""];
  /** @type {GroupPage} */
  page = { groups: [] };
  failure = "";
  /** The trail that was last asked for, which a poll must not undo. */
  #wanted = this.trail;
  #turn = 0;

  /** @param {string} queue */
  constructor(queue) {
    this.path = ["queues", queue, "groups"];
  }

  async read() {
    const [turn, trail] = [++this.#turn, this.#wanted];
    const query = { after: trail[trail.length - 1], limit: groupsOnPage };
    const outcome = await call("GET", this.path, { query }).then(
      (page) => ({ page, trail, failure: "" }),
      (error) => ({ failure: reasonOf(error) }),
    );
    if (turn === this.#turn) Object.assign(this, outcome); // or a later reading has overtaken it
  }

  /** @param {string[]} trail */
  async turnTo(trail) {
    this.#wanted = trail;
    await this.read();
    redraw();
  }

  /** @param {Track} track */
  render(track) {
    const { groups, next = "" } = this.page;
    const first = this.trail.length === 1;
    if (groups.length === 0 && first && !next) return false;
    const header = ["Group", "Ready", "In flight", "Delayed", "Oldest", "Waits for", "Deliveries"].map((label) =>
      h("th", { scope: "col" }, label),
    );
    const rows = groups.map((group) => row(track, group));
    return h(
      "section",
      { class: "panel groups", "data-key": "groups" },
      h(
        "div",
        { class: "heading" },
        h("h2", {}, "Groups"),
        h("span", { class: "quiet" }, this.failure || "Largest first"),
      ),
      h(
        "div",
        { class: "rows", tabindex: 0 },
        h("table", { "aria-label": "Groups" }, h("thead", {}, h("tr", {}, header)), h("tbody", {}, rows)),
      ),
      (next || !first) &&
        h(
          "nav",
          { class: "pager", "aria-label": "Pages of groups" },
          button("Previous", () => this.turnTo(this.trail.slice(0, -1)), { disabled: first }),
          button("Next", () => this.turnTo([...this.trail, next]), { disabled: !next }),
        ),
    );
  }
}

/** @param {Track} track @param {Group} group */
function row(track, group) {
  const { name, ready, in_flight, delayed, oldest_age, waiting_for, paused_until } = group;
  const paused = Boolean(group.paused || paused_until);
  const verb = paused ? "Resume" : "Pause";
  return h(
    "tr",
    { "data-key": name },
    h("td", { class: "name", title: name }, clip(name, nameLength)),
    [ready, in_flight, delayed].map((n) => h("td", {}, count(n))),
    h("td", {}, ready > 0 ? span(oldest_age) : "–"),
    h("td", {}, waits[waiting_for], waiting_for === "pause_group" && paused_until && `, ${relative(paused_until)}`),
    h(
      "td",
      {},
      button(verb, () => setGroupPaused(track, name, !paused), { "aria-label": `${verb} group ${name}` }),
    ),
  );
}
