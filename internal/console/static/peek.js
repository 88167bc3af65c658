// A page of messages. It holds still until asked, so that it can be read.

import { cancel } from "./action.js";
import { call, reasonOf } from "./api.js";
import { button, definitions, h, link, redraw } from "./dom.js";
import { clip, count, counted, relative, span, stateNames } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Track } from "./track.js" */

const messagesOnPage = 10;
const previewLength = 200;
/** Laying out more of a body than this would stall the page. */
const bodyLength = 100_000;

export class Peek {
  /** @type {State | ""} */
  state = "";
  /** Where each page up to this one starts. */
  trail = [""];
  /** @type {Peeked} */
  page = { messages: [] };
  /** @type {Date | undefined} */
  taken;
  failure = "";
  /** Which message is shown in full. */
  open = "";
  #turn = 0;

  /** @param {Kind} kind @param {string} name */
  constructor(kind, name) {
    this.path = [kind, name, "messages"];
  }

  async take(state = this.state, trail = this.trail) {
    const turn = ++this.#turn;
    const query = { state, after: trail[trail.length - 1], limit: messagesOnPage };
    const outcome = await call("GET", this.path, { query }).then(
      (page) => ({ page, failure: "" }),
      (error) => ({ page: { messages: [] }, failure: reasonOf(error) }),
    );
    if (turn !== this.#turn) return; // a later click has overtaken it
    Object.assign(this, outcome, { state, trail, taken: new Date() });
    redraw();
  }

  /** @param {Track} track */
  render(track) {
    const { messages, next = "" } = this.page;
    const items = messages.map((message) => this.item(track, message));
    const blank = this.taken ? "No messages." : "Reading…";
    return h(
      "section",
      { class: "panel peek" },
      h("div", { class: "heading" }, h("h2", {}, "Messages"), track.kind === "queues" && this.tabs(track)),
      items.length > 0 ? h("ol", {}, items) : h("p", { class: "blank" }, this.failure || blank),
      h(
        "nav",
        { class: "pager", "aria-label": "Pages of messages" },
        button("Previous", () => this.take(this.state, this.trail.slice(0, -1)), { disabled: this.trail.length === 1 }),
        button("Next", () => this.take(this.state, [...this.trail, next]), { disabled: !next }),
        button("Refresh", () => this.take()),
        this.taken &&
          h("span", { class: "quiet" }, `As of ${relative(this.taken.toISOString())}. Peeking takes nothing.`),
      ),
    );
  }

  /** @param {Track} track */
  tabs({ info, backlog }) {
    const tab = (/** @type {State | ""} */ state) => {
      const label = state ? `${stateNames[state]} ${count(info[state])}` : `All ${count(backlog)}`;
      return button(label, () => this.take(state, [""]), { "aria-pressed": String(state === this.state) });
    };
    const states = /** @type {const} */ (["", "ready", "in_flight", "delayed"]);
    return h("div", { class: "tabs", role: "group", "aria-label": "State" }, states.map(tab));
  }

  /** @param {Track} track @param {Message} message */
  item(track, message) {
    const { id, state, attempts, last_error } = message;
    const copy = `${id} ${message.sequence}`; // a queue can hold several of one id
    const open = copy === this.open;
    const onclick = () => {
      this.open = open ? "" : copy;
      redraw();
    };
    const summary = h(
      "button",
      { type: "button", class: "summary", "aria-expanded": String(open), onclick },
      h("span", { class: `state ${state}` }, message.exhausted ? "Exhausted" : stateNames[state]),
      h("span", {}, counted(attempts, "attempt")),
      message.priority !== undefined && h("span", {}, `priority ${message.priority}`),
      h("span", { class: "quiet" }, `sent ${relative(message.sent_at)}`),
      !open && h("code", { class: "preview" }, clip(message.body ?? "(binary)", previewLength) || "(empty)"),
      !open && last_error && h("code", { class: "preview error" }, clip(last_error, previewLength)),
    );
    return h("li", { "data-key": copy }, summary, open && whole(track, message));
  }
}

/** @param {Attribute} attribute */
function attributeText(attribute) {
  if (typeof attribute === "string") return attribute;
  return `${attribute.value ?? `base64 ${attribute.value_base64}`} (${attribute.type ?? "Binary"})`;
}

/** @param {string | undefined} timestamp */
const moment = (timestamp) => timestamp && `${new Date(timestamp).toLocaleString()} (${relative(timestamp)})`;

/** @param {Try} one @returns {[string, Child]} */
function describeTry(one) {
  const took = one.duration < 1 ? `${Math.round(one.duration * 1000)} ms` : span(one.duration);
  const ending = one.outcome ? `${one.outcome.replaceAll("_", " ")} after ${took}` : `running for ${took}`;
  const text = `${moment(one.started_at)}${one.worker ? ` by ${one.worker}` : ""}: ${ending} `;
  return [`Try ${one.attempt}`, h("span", {}, text, one.error && h("code", { class: "error" }, one.error))];
}

/** @param {Track} track @param {Message} message */
function whole(track, message) {
  const body = message.body ?? message.body_base64 ?? "";
  /** @type {[string, Child][]} */
  const facts = [
    ["Id", message.id],
    ["Sequence", message.sequence?.toString()],
    ["Key", message.key],
    ["Group", message.group],
    ["Priority", message.priority?.toString()],
    ["Unique value", message.unique],
    ["Sent", moment(message.sent_at)],
    ["Arrived in this queue", moment(message.arrived_at)],
    ["Ready", moment(message.ready_at)],
    ["Deadline", moment(message.deadline)],
    ["Dead-lettered from", message.source && link("queues", message.source)],
    ["Replay of", message.replay_of],
    ["Last error", message.last_error && h("code", { class: "error" }, message.last_error)],
  ];
  const attributes = Object.entries(message.attributes ?? {});
  const tries = message.tries ?? [];
  return h(
    "div",
    { class: "whole" },
    message.body === undefined && h("p", { class: "quiet" }, "The body is binary, shown in base64."),
    h("pre", { tabindex: 0 }, clip(body, bodyLength)),
    body.length > bodyLength && h("p", { class: "quiet" }, "That is its start; vowq peek --json prints all of it."),
    definitions(facts, "facts"),
    tries.length > 0 && h("h3", {}, "Tries"),
    tries.length > 0 && definitions(tries.map(describeTry), "facts"),
    attributes.length > 0 && h("h3", {}, "Attributes"),
    definitions(
      attributes.map(([name, value]) => [name, clip(attributeText(value), bodyLength)]),
      "facts",
    ),
    button("Cancel this message…", () => cancel(track, message), { class: "risky" }),
  );
}
