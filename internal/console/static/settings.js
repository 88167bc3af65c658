// The settings of a queue or topic: their summary, and the form that edits them.

import { call } from "./api.js";
import { agree, ask, durationIn, field, input, numberIn, pairEditor } from "./dialog.js";
import { definitions, h, link } from "./dom.js";
import { count, counted, duration, rate, size } from "./format.js";
import { editable } from "./tables_gen.js";

/** @import { Child } from "./dom.js" */
/** @import { Track } from "./track.js" */

/** @satisfies {Record<Setting["type"], (value: any) => Child>} */
const shows = {
  duration,
  count,
  size,
  rate,
  queue: (name) => link("queues", name),
  flag: () => "yes",
  url: String,
  secret: () => "set",
};

/** @param {Kind} kind */
const settingsOf = (kind) => editable.filter(({ scope }) => scope === kind || scope === "both");

/** @param {keyof Settings} name */
export const labelOf = (name) => editable.find((setting) => setting.name === name)?.label ?? name;

/** The settings that are in use, and the tags. @param {Track} track */
export function settingsSummary({ kind, info: { settings } }) {
  const used = settingsOf(kind).filter(({ name, neverNone }) => neverNone || settings[name]);
  const tags = Object.entries(settings.tags ?? {});
  const shown = (/** @type {Setting} */ { name, type }) => shows[type](/** @type {never} */ (settings[name]));
  return [
    definitions(
      used.map((setting) => [setting.label, shown(setting)]),
      "facts",
    ),
    tags.length > 0 && h("h3", {}, "Tags"),
    tags.length > 0 && definitions(tags, "facts tags"),
  ];
}

/** @param {Setting} setting */
const hintOf = ({ type, help }) => (type === "size" ? `${help} In bytes.` : help);

/** @param {Setting} setting @param {Settings} settings */
function controlFor({ name, type, neverNone }, settings) {
  const value = settings[name];
  if (type === "flag") return input(name, { type: "checkbox", checked: Boolean(value) });
  const text = type === "duration" ? duration(Number(value)) : String(value);
  return input(name, { value: value || neverNone ? text : "", placeholder: !(value || neverNone) && "none" });
}

/** @param {Setting} setting @param {HTMLInputElement} control */
function valueIn({ type, label, neverNone }, control) {
  if (type === "flag") return control.checked;
  const text = control.value.trim();
  if (type === "queue" || type === "url" || type === "secret") return text;
  if (text === "") throw new Error(`${label} is empty. Give it a value${neverNone ? "" : ", or type none"}.`);
  if (text.toLowerCase() === "none" && !neverNone) return 0;
  return type === "duration" ? durationIn(control, label) : numberIn(control, label);
}

/** @param {HTMLInputElement} control */
const isEdited = (control) =>
  control.type === "checkbox"
    ? control.checked !== control.defaultChecked
    : control.value.trim() !== control.defaultValue;

/**
 * A retention is the only setting that removes messages.
 * @param {Kind} kind @param {string} name @param {Record<string, unknown>} change
 */
async function agreeToLoss(kind, name, change) {
  const { matched } = await call("PATCH", [kind, name], { body: change, query: { dry_run: "true" } });
  if (matched === 0) return;
  const lost = counted(matched, "message");
  const warning = `A retention of ${change.retention} removes ${lost} from ${name} at once. This cannot be undone.`;
  await agree({ title: `Remove ${lost}?`, verb: "Remove and save" }, warning);
}

/**
 * Sends only what was edited, so that it undoes nobody else's change.
 * @param {Track} track @param {keyof Settings} [first] gets the focus
 */
export function editSettings({ kind, info }, first) {
  const rows = settingsOf(kind).map((setting) => ({ setting, control: controlFor(setting, info.settings) }));
  const tags = pairEditor("tag", info.settings.tags ?? {});
  const fields = rows.map(({ setting, control }) => field(setting.label, control, hintOf(setting)));
  const content = [h("div", { class: "fields" }, fields), tags.element];
  ask({ title: `Settings of ${info.name}`, verb: "Save" }, content, async () => {
    const edited = rows.filter(({ control }) => isEdited(control));
    const change = Object.fromEntries(edited.map(({ setting, control }) => [setting.name, valueIn(setting, control)]));
    if (change.retention) await agreeToLoss(kind, info.name, change);
    await call("PATCH", [kind, info.name], { body: { ...change, tags: tags.changes() } });
    return `Saved the settings of ${info.name}.`;
  });
  const chosen = rows.find(({ setting }) => setting.name === first)?.control;
  chosen?.focus();
  chosen?.select();
}
