// Where the broker posts a queue's messages, and how that goes.

import { hrefOf } from "../core/address.js";
import { button, h } from "../core/dom.js";
import { clip, count, duration, relative } from "../core/format.js";
import { may } from "../core/rights.js";
import { editSettings } from "../form/settings.js";
import { badge, definitions, panel } from "./parts.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Track } from "../core/track.js" */

const errorLength = 300;

/** @type {Record<Endpoint["state"], [string, string]>} */
const states = {
  ok: ["good", "OK"],
  failing: ["bad", "Failing"],
  probing: ["bad", "Out of reach"],
  gone: ["warn", "Gone"],
};

/** @param {Endpoint} endpoint */
export const endpointBadge = ({ state, slow }) =>
  state === "ok" && slow ? badge("note", "Slow") : badge(...states[state]);

/** @param {Endpoint} endpoint @param {Child} subject */
function endpointItem(endpoint, subject) {
  const { group = "", failures, failing_since, retry_at, last_error } = endpoint;
  /** @type {[string, Child][]} */
  const facts = [
    ["Failures in a row", failures !== undefined && count(failures)],
    ["Began to fail", failing_since && relative(failing_since)],
    ["Next request", retry_at && relative(retry_at)],
  ];
  return h(
    "li",
    { "data-key": group },
    h("p", {}, endpointBadge(endpoint), " ", subject),
    definitions(facts, "facts"),
    last_error && h("code", { class: "error" }, clip(last_error, errorLength)),
  );
}

/** @param {Track} track */
export function pushPanel(track) {
  const { push, settings } = track.info;
  const { push_url, push_secret, push_headers, push_timeout, push_concurrency } = settings;
  if (!push && !push_url) return undefined;
  const { endpoint, endpoints = 1, failing_groups = [] } = push ?? {};
  const url = h("code", {}, push_url);
  const groups = failing_groups.map((one) =>
    endpointItem(
      one,
      h(
        "a",
        { class: "name", href: hrefOf("queues", track.name, { tab: "groups", group: one.group ?? "" }) },
        one.group,
      ),
    ),
  );
  /** @type {[string, Child][]} */
  const facts = [
    ["Endpoints", (endpoints > 1 || !push_url) && count(endpoints)],
    ["Signed", push_url ? (push_secret ? "yes" : "no") : undefined],
    ["Headers", Object.keys(push_headers ?? {}).join(", ") || undefined],
    ["Timeout", push_timeout > 0 && duration(push_timeout)],
    ["Concurrency", push_concurrency > 0 && count(push_concurrency)],
  ];
  return panel(
    "Push",
    h("ul", { class: "endpoints" }, endpoint ? endpointItem(endpoint, url) : push_url && h("li", {}, url), groups),
    definitions(facts, "facts"),
    may("admin", track.name) && button("Change…", () => editSettings(track, "push_url")),
  );
}
