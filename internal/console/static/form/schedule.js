// The actions on a schedule.

import { hrefOf } from "../core/address.js";
import { call, find } from "../core/api.js";
import { h, input } from "../core/dom.js";
import { may } from "../core/rights.js";
import { ask } from "./dialog.js";
import { blame, declaredNote, FieldError, field, fields, nameIn, refusal, required, select } from "./field.js";
import { describeSent, messageForm } from "./message.js";
import { perform } from "./notice.js";

/** @type {[string, string][]} */
const kinds = [
  ["queue", "A queue"],
  ["topic", "A topic"],
];
/** @type {[string, string][]} */
export const catchUps = [
  ["latest", "Send the latest"],
  ["all", "Send all, up to 1,000"],
  ["none", "Send none"],
];

/** @param {Schedule} schedule @param {boolean} paused */
export const setSchedulePaused = ({ name }, paused) =>
  perform(["schedules", name], async () => {
    await call("POST", ["schedules", name, paused ? "pause" : "resume"]);
    return `${paused ? "Paused" : "Resumed"} the schedule ${name}.`;
  });

/** @param {Schedule} schedule */
export function runSchedule({ name, queue, topic }) {
  const content = [h("p", {}, `Sends its message to ${queue ?? topic} once, apart from its times.`)];
  ask({ title: `Run ${name} now?`, verb: "Run" }, content, async () =>
    describeSent(await call("POST", ["schedules", name, "run"])),
  );
}

/** @param {Schedule} schedule */
export function deleteSchedule({ name, declared }) {
  const content = [h("p", {}, "It sends nothing more. What it has sent stays."), declared && declaredNote()];
  ask({ title: `Delete the schedule ${name}?`, verb: "Delete", danger: true }, content, async () => {
    await call("DELETE", ["schedules", name]);
    location.hash = hrefOf("schedules");
    return `Deleted the schedule ${name}.`;
  });
}

/** @param {Schedule} schedule */
const planOf = ({ cron, zone, catch_up, queue, topic, message }) =>
  JSON.stringify([cron, zone, catch_up, queue, topic, message]);

/** @param {Schedule} [was] without it, a new one is made */
export function editSchedule(was) {
  const name = input("name");
  const [cron, zone] = [input("cron", { value: was?.cron }), input("zone", { value: was?.zone, placeholder: "UTC" })];
  const kind = select("kind", kinds, was?.topic ? "topic" : "queue");
  const target = input("target", { value: was?.queue ?? was?.topic });
  const catchUp = select("catch_up", catchUps, was?.catch_up);
  const message = messageForm(was?.message ?? {}, { scheduled: true });
  const content = [
    was?.declared && declaredNote("The config file puts this whole schedule back at the next start or reload."),
    !was && field("Name", name),
    fields(
      field("Cron", cron, "Such as 30 2 * * *, @daily or @every 90s."),
      field("Zone", zone, "Such as Europe/Berlin."),
      field("After downtime", catchUp, "Of the times that were missed."),
      field("Sends to", kind),
      field("Queue or topic", target),
    ),
    ...message.content,
  ];
  const heading = was ? { title: `Schedule ${was.name}`, verb: "Save" } : { title: "New schedule", verb: "Create" };
  ask(heading, content, async () => {
    const path = ["schedules", was?.name ?? nameIn(name)];
    const times = { cron: required(cron), zone: zone.value.trim(), catch_up: catchUp.value };
    const body = { ...times, [kind.value]: nameIn(target), message: message.read() };
    if (!may("admin", nameIn(target))) throw refusal(target, "is one on which this key has no admin right.");
    // The call replaces whatever has that name.
    const present = await find(path).catch(blame(name, "denied", "invalid"));
    if (present && !was) throw new FieldError(name, `a schedule named ${path[1]} exists already.`);
    if (was && (!present || planOf(present) !== planOf(was))) {
      throw new Error("Somebody has changed or deleted this schedule meanwhile. Close this form to see how.");
    }
    await call("PUT", path, { body }).catch(blame(target, "not_found")).catch(blame(message.body, "too_large"));
    if (!was) location.hash = hrefOf("schedules", path[1]);
    return `${was ? "Saved" : "Created"} the schedule ${path[1]}.`;
  });
}
