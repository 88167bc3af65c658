// The page of all schedules, and that of one.

import { parameter } from "../core/address.js";
import { call, codeOf, find } from "../core/api.js";
import { button, h, pauseButton } from "../core/dom.js";
import { count, counted, dateAndTime, relative } from "../core/format.js";
import { read, turn } from "../core/reading.js";
import { maySomewhere } from "../core/rights.js";
import { declaredNote } from "../form/field.js";
import { catchUps, deleteSchedule, editSchedule, runSchedule, setSchedulePaused } from "../form/schedule.js";
import { content } from "../view/message.js";
import { awaited, badge, blank, definitions, filterBox, link, panel, table, trailOf } from "../view/parts.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Page } from "../main.js" */
/** @import { Column } from "../view/parts.js" */

const schedulesOnPage = 25;

/** @param {Schedule} schedule */
const target = ({ queue, topic = "" }) => (queue ? link("queues", queue) : link("topics", topic));

/** @param {Schedule} schedule */
const status = ({ paused, failure }) =>
  paused ? badge("warn", "Paused") : failure ? badge("bad", "Refused") : badge("good", "OK");

/** @param {Schedule} schedule */
const controls = (schedule) => [
  pauseButton(schedule.paused, (paused) => setSchedulePaused(schedule, paused), schedule.name),
  button("Run now…", () => runSchedule(schedule), { "aria-label": `Run ${schedule.name} now` }),
];

/** @param {Schedule} schedule */
function nextTime({ next: [first], paused }) {
  if (paused || !first) return "–";
  return h(
    "span",
    { title: dateAndTime(first) },
    h("b", {}, relative(first)),
    h("span", { class: "quiet" }, ` ${dateAndTime(first)}`),
  );
}

/** @type {Column<Schedule>[]} */
const columns = [
  { label: "Name", style: "subject", cell: ({ name }) => link("schedules", name) },
  {
    label: "Status",
    style: "status short",
    cell: (schedule) => h("span", { title: schedule.failure }, status(schedule)),
  },
  { label: "Sends to", style: "text", cell: target },
  {
    label: "When",
    style: "text wraps",
    cell: ({ cron, zone }) => h("span", { title: `${cron} ${zone ?? "UTC"}` }, h("code", {}, cron), zone && ` ${zone}`),
  },
  { label: "Next", style: "text next", cell: nextTime },
  { label: "Sent", style: "number minor", cell: ({ sent }) => count(sent) },
  { label: "Skipped", style: "number minor", cell: ({ skipped }) => count(skipped) },
  { label: "Actions", style: "actions wide", cell: controls },
];

/** @returns {Page} */
export function schedulesPage() {
  const [prefix, { after, pager }] = [parameter("filter").trim(), trailOf("after")];
  /** @type {(signal: AbortSignal) => Promise<SchedulePage>} */
  const load = (signal) => call("GET", ["schedules"], { query: { prefix, after, limit: schedulesOnPage }, signal });
  const source = read(["schedules", prefix, after], load, turn());
  const { schedules = [], next } = source.value ?? {};
  const tools = [
    filterBox("filter", "Name starts with ( / )", "after"),
    maySomewhere("admin") && button("New schedule…", () => editSchedule()),
  ];
  const pages = pager(next);
  const none = maySomewhere("admin")
    ? blank(
        prefix ? "No schedule's name starts with that." : "A schedule sends a message at the times of a crontab line.",
      )
    : blank("It takes the admin right on a queue or topic to see its schedules.");
  const list =
    schedules.length > 0
      ? table("Schedules", columns, schedules, ({ name }) => name)
      : source.value
        ? none
        : awaited(source);
  const headline =
    source.value && !pages ? counted(schedules.length, prefix ? "matching schedule" : "schedule") : "Schedules";
  const content = [
    h("div", { class: "heading" }, h("h1", {}, headline), h("div", { class: "tools" }, tools)),
    h("div", { class: "catalog panel" }, pages && h("div", { class: "notes" }, pages), list),
  ];
  return { title: "Schedules", source, content };
}

/** The broker gives each time in the schedule's zone, which is what its line is read in. @param {Schedule} schedule */
function nextTimes({ next, zone = "UTC", paused }) {
  /** @type {Column<string>[]} */
  const columns = [
    {
      label: `In ${zone}`,
      style: "text",
      cell: (time) => time.replace("T", " ").replace(/(\.\d+)?(Z|[-+][\d:]+)$/, ""),
    },
    { label: "Your time", style: "text", cell: dateAndTime },
    { label: "From now", style: "text short", cell: relative },
  ];
  const title = h("h2", {}, paused ? "Next times, if it were resumed" : "Next times");
  return h(
    "section",
    { class: "times panel" },
    h("div", { class: "heading" }, title),
    table("Next times", columns, next, String),
  );
}

/** @param {string} name @returns {Page} */
export function schedulePage(name) {
  /** @type {(signal: AbortSignal) => Promise<Schedule | null>} */
  const load = async (signal) =>
    (await find(["schedules", name], { signal }).catch((error) =>
      codeOf(error) === "denied" ? null : Promise.reject(error),
    )) ?? null;
  const source = read(["schedule", name], load, turn());
  const schedule = source.value;
  if (!schedule) {
    const missing =
      schedule === null ? blank("There is no such schedule, or this key may not see it.") : awaited(source);
    return { title: name, source, content: [h("h1", {}, name), h("div", { class: "panel" }, missing)] };
  }
  const tools = [
    ...controls(schedule),
    button("Edit…", () => editSchedule(schedule)),
    button("Delete…", () => deleteSchedule(schedule), { class: "risky" }),
  ];
  /** @type {[string, Child][]} */
  const figures = [
    ["When", schedule.cron],
    ["Sends to", target(schedule)],
    ["Sent", count(schedule.sent)],
    ["Skipped", count(schedule.skipped)],
    ["After downtime", catchUps.find(([value]) => value === schedule.catch_up)?.[1]],
  ];
  const refused = h(
    "li",
    { class: "finding bad" },
    h(
      "div",
      { class: "account" },
      h("h3", {}, h("span", {}, "Its last send was refused")),
      h("p", {}, schedule.failure),
    ),
  );
  const page = [
    h(
      "div",
      { class: "heading" },
      h("h1", {}, h("span", {}, name), status(schedule)),
      h("div", { class: "tools" }, tools),
    ),
    schedule.failure && h("ul", { class: "findings" }, refused),
    definitions(figures, "figures panel"),
    schedule.declared && declaredNote("The config file puts this schedule back at the next start or reload."),
    h(
      "div",
      { class: "columns" },
      nextTimes(schedule),
      panel("Message", h("div", { class: "content" }, ...content(schedule.message))),
    ),
  ];
  return { title: name, source, content: page };
}
