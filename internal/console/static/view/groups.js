// A queue's groups: what each waits for, and its limits.

import { go, hrefOf, parameter } from "../core/address.js";
import { call } from "../core/api.js";
import { button, h, input, pauseButton } from "../core/dom.js";
import { count, exactRate, relative, span, tally } from "../core/format.js";
import { read, turn } from "../core/reading.js";
import { may } from "../core/rights.js";
import { termOf } from "../core/search.js";
import { backlogOf } from "../core/track.js";
import { editGroup, limits, setGroupPaused } from "../form/group.js";
import { awaited, badge, blank, table, trailOf } from "./parts.js";
import { endpointBadge } from "./push.js";

/** @import { Column } from "./parts.js" */
/** @import { Track } from "../core/track.js" */

const groupsOnPage = 20;

/** The tone and the words for what a group waits for. @type {Record<string, [string, string]>} */
const waits = {
  workers: ["quiet", "A worker"],
  rate: ["note", "Its rate"],
  max_in_flight: ["note", "Its cap"],
  paused: ["warn", "A resume"],
  pause_group: ["warn", "A pause"],
  order: ["quiet", "An earlier message"],
  delay: ["quiet", "A delay"],
};

/** In a FIFO queue a group is a unit of order, and elsewhere a tenant. @param {Track} track */
export const groupsLabel = ({ info }) => (info.settings.fifo ? "Groups" : "Tenants");

/** @param {Group} group */
function waiting({ waiting_for, paused, paused_until }) {
  const [tone, words] = waits[paused ? "paused" : waiting_for] ?? ["quiet", waiting_for];
  if (!words) return "–";
  return badge(tone, waiting_for === "pause_group" && paused_until ? `Resumes ${relative(paused_until)}` : words);
}

/** @param {Group} group */
function endpoint({ push, push_url }) {
  const title = [push_url, push?.last_error].filter(Boolean).join("\n");
  const url = push_url
    ? h("code", {}, push_url.replace(/^https?:\/\//, ""))
    : h("span", { class: "quiet" }, "the queue's");
  return h("span", { title }, push && endpointBadge(push), " ", url);
}

/** @param {Track} track @returns {Column<Group>[]} */
function columnsOf(track) {
  const { name, info } = track;
  const number = (/** @type {number} */ n) => h("span", { class: !n && "quiet" }, tally(n));
  const subject = (/** @type {Group} */ group) => [
    may("receive", name)
      ? h(
          "a",
          { class: "name", href: hrefOf("queues", name, { q: termOf("group", group.name) }), title: group.name },
          group.name,
        )
      : h("span", { class: "name", title: group.name }, group.name),
  ];
  const limitColumns = limits.map((limit) => ({
    label: limit.label,
    style: limit.name === "rate" ? "number limit rate" : "number limit",
    cell: (/** @type {Group} */ group) => {
      const own = group[limit.name];
      const value = own ?? info.settings[`group_${limit.name}`];
      const text = value ? (limit.name === "rate" ? exactRate : count)(value) : "none";
      return own === undefined
        ? h("span", { class: "quiet", title: "The queue's" }, text)
        : h("b", { title: "Its own" }, text);
    },
  }));
  const tools = (/** @type {Group} */ group) => [
    pauseButton(
      Boolean(group.paused || group.paused_until),
      (paused) => setGroupPaused(track, group, paused),
      `group ${group.name}`,
    ),
    button("Limits…", () => editGroup(track, group), { "aria-label": `Limits of group ${group.name}` }),
  ];
  return [
    { label: "Group", style: "subject", cell: subject },
    ...(info.push ? [{ label: "Endpoint", style: "text endpoint", cell: endpoint }] : []),
    { label: "Waits for", style: "status", cell: waiting },
    { label: "Backlog", style: "number", cell: (group) => number(backlogOf(group)) },
    { label: "In flight", style: "number held-now", cell: (group) => number(group.in_flight) },
    { label: "Delayed", style: "number minor", cell: (group) => number(group.delayed) },
    { label: "Oldest", style: "number minor", cell: (group) => (group.ready > 0 ? span(group.oldest_age) : "–") },
    ...limitColumns,
    ...(may("admin", name) ? [{ label: "Actions", style: "actions", cell: tools }] : []),
  ];
}

/** @param {Track} track */
export function groupsPanel(track) {
  const [wanted, { after, pager }] = [parameter("group"), trailOf("after")];
  const path = [...track.path, "groups"];
  /** @type {(signal: AbortSignal) => Promise<GroupPage>} */
  const load = async (signal) =>
    wanted
      ? { groups: [await call("GET", [...path, wanted], { signal })] }
      : call("GET", path, { query: { after, limit: groupsOnPage }, signal });
  const reading = read([path, wanted, after], load, turn());
  const { groups = [], next } = reading.value ?? {};

  const label = "A group's exact name";
  const box = input("group", { value: wanted, placeholder: label, "aria-label": label });
  const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    go({ group: String(new FormData(event.target).get("group")), after: "" });
  };
  const none = blank("No group has messages or limits of its own. To give one limits, look it up by its name.");
  return h(
    "section",
    { class: track.info.push ? "panel groups pushing" : "panel groups", "data-key": "groups" },
    h(
      "div",
      { class: "heading" },
      h(
        "form",
        { class: "tools", onsubmit },
        box,
        h("button", {}, "Look up"),
        wanted && button("Show all", () => go({ group: "" })),
      ),
      h("span", { class: "aside quiet" }, "Largest first. A limit in bold is the group's own."),
      pager(next),
    ),
    groups.length > 0
      ? table("Groups", columnsOf(track), groups, ({ name }) => name)
      : reading.value
        ? none
        : awaited(reading),
  );
}
