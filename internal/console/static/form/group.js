// The actions on one group of a queue.

import { call } from "../core/api.js";
import { input } from "../core/dom.js";
import { ask } from "./dialog.js";
import { countIn, field, fields, isBlank, isEdited, rateIn } from "./field.js";
import { perform } from "./notice.js";
import { mindingTheFile } from "./queue.js";
import { controlFor, valueIn } from "./settings.js";

/** @import { Track } from "../core/track.js" */

/** A group's own limit replaces the queue's setting that has "group_" before its name. */
export const limits = /** @type {const} */ ([
  { name: "rate", label: "Rate", hint: "Deliveries a second.", read: rateIn },
  { name: "max_in_flight", label: "Max in flight", hint: "Messages held at once.", read: countIn },
  { name: "max_messages", label: "Max messages", hint: "Sends beyond it are refused.", read: countIn },
]);

const endpoint = /** @type {const} */ ([
  {
    name: "push_url",
    type: "url",
    neverNone: false,
    label: "Push URL",
    hint: "Its own endpoint, which gets neither the queue's headers nor its secret.",
  },
  {
    name: "push_secret",
    type: "secret",
    neverNone: false,
    label: "Push secret",
    hint: "Empty keeps it, and none removes it.",
  },
]);

/** @param {Track} track @param {{name: string}} group @param {boolean} paused */
export function setGroupPaused(track, { name }, paused) {
  const path = [...track.path, "groups", name];
  return perform(path, async () => {
    /** @type {Group} */
    const { declared } = await call("PATCH", path, { body: { paused } });
    return mindingTheFile(`${paused ? "Paused" : "Resumed"} group ${name}.`, Boolean(declared?.includes("paused")));
  });
}

/** Sends only what was edited. @param {Track} track @param {Group} group */
export function editGroup(track, group) {
  const isDeclared = (/** @type {string} */ name) => Boolean(group.declared?.includes(name));
  const caps = limits.map((limit) => {
    const [own, shared] = [group[limit.name], track.info.settings[`group_${limit.name}`]];
    const value = own === undefined ? "" : String(own || "none");
    return { ...limit, control: input(limit.name, { value, placeholder: `the queue's: ${shared || "none"}` }) };
  });
  const texts = endpoint.map((part) => ({ ...part, control: controlFor(part, group[part.name]) }));
  const shown = [caps, texts].map((rows) =>
    fields(rows.map(({ name, label, hint, control }) => field(label, control, hint, isDeclared(name)))),
  );
  const content = ["An empty limit is left to the queue. To lift one for this group, type none.", ...shown];
  ask({ title: `Limits of group ${group.name}`, verb: "Save" }, content, async () => {
    /** @type {Record<string, unknown> & {unset: string[]}} */
    const body = { unset: [] };
    for (const { name, control, read } of caps.filter(({ control }) => isEdited(control))) {
      if (isBlank(control)) body.unset.push(name);
      else body[name] = control.value.trim().toLowerCase() === "none" ? 0 : read(control);
    }
    for (const part of texts.filter(({ control }) => isEdited(control))) body[part.name] = valueIn(part, part.control);
    const edited = [...caps, ...texts].filter(({ control }) => isEdited(control));
    if (edited.length === 0) throw new Error("Nothing was edited.");
    await call("PATCH", [...track.path, "groups", group.name], { body });
    return mindingTheFile(
      `Saved the limits of group ${group.name}.`,
      edited.some(({ name }) => isDeclared(name)),
    );
  });
}
