// The settings of a queue or topic: their summary, and the form that edits them.

import { call } from "./api.js";
import { agree, ask, durationIn, field, input, numberIn, pairEditor } from "./dialog.js";
import { definitions, h, link } from "./dom.js";
import { count, counted, duration, rate, size } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Track } from "./track.js" */

/**
 * @typedef {object} Setting
 * @property {keyof Settings} name
 * @property {string} label
 * @property {keyof typeof shows} type
 * @property {string} hint
 * @property {Kind} [only]
 * @property {boolean} [always] whether it has no "none"
 */

/** @satisfies {Record<string, (value: any) => Child>} */
const shows = { duration, count, size, rate, queue: (name) => link("queues", name), flag: () => "yes" };

/** @type {Setting[]} */
// biome-ignore format: a table reads best with a line for each row
const all = [
  { name: "visibility", label: "Visibility timeout", type: "duration", only: "queues", always: true, hint: "How long a receiver has for the work." },
  { name: "rate", label: "Rate", type: "rate", only: "queues", hint: "Most deliveries a second." },
  { name: "max_in_flight", label: "Max in flight", type: "count", only: "queues", hint: "Most messages held at once." },
  { name: "backoff", label: "Backoff", type: "duration", only: "queues", hint: "Pause after a failed attempt. It doubles. With none, errors start at 1s." },
  { name: "max_backoff", label: "Max backoff", type: "duration", only: "queues", hint: "With none, an hour." },
  { name: "delay", label: "Delay", type: "duration", only: "queues", hint: "For messages that bring none." },
  { name: "max_attempts", label: "Max attempts", type: "count", only: "queues", hint: "Then a message is dead-lettered." },
  { name: "dead_letter", label: "Dead-letter queue", type: "queue", only: "queues", hint: "Set together with max attempts." },
  { name: "retention", label: "Retention", type: "duration", hint: "Older messages are lost." },
  { name: "key_window", label: "Key window", type: "duration", hint: "How long a key is remembered." },
  { name: "max_messages", label: "Max messages", type: "count", hint: "Past it, sends are refused." },
  { name: "max_bytes", label: "Max bytes", type: "size", hint: "In bytes. Past it, sends are refused." },
  { name: "max_message_size", label: "Max message size", type: "size", always: true, hint: "In bytes." },
  { name: "drop_unheard", label: "Drop unheard", type: "flag", only: "topics", hint: "Keep nothing while no queue subscribes." },
];

/** @param {Kind} kind */
const settingsOf = (kind) => all.filter(({ only = kind }) => only === kind);

/** @param {keyof Settings} name */
export const labelOf = (name) => all.find((setting) => setting.name === name)?.label ?? name;

/** The settings that are in use, and the tags. @param {Track} track */
export function settingsSummary({ kind, info: { settings } }) {
  const used = settingsOf(kind).filter(({ name, always }) => always || settings[name]);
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

/** @param {Setting} setting @param {Settings} settings */
function controlFor({ name, type, always }, settings) {
  const value = settings[name];
  if (type === "flag") return input(name, { type: "checkbox", checked: Boolean(value) });
  const text = type === "duration" ? duration(Number(value)) : String(value);
  return input(name, { value: value || always ? text : "", placeholder: !(value || always) && "none" });
}

/** @param {Setting} setting @param {HTMLInputElement} control */
function valueIn({ type, label, always }, control) {
  if (type === "flag") return control.checked;
  const text = control.value.trim();
  if (type === "queue") return text;
  if (text === "") throw new Error(`${label} is empty. Give it a value${always ? "" : ", or type none"}.`);
  if (text.toLowerCase() === "none" && !always) return 0;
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
  const fields = rows.map(({ setting, control }) => field(setting.label, control, setting.hint));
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
