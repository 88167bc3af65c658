// The form that edits the settings of a queue or topic.

import { call } from "../core/api.js";
import { h, input } from "../core/dom.js";
import { counted, duration, exactSize } from "../core/format.js";
import { may } from "../core/rights.js";
import { editable } from "../tables_gen.js";
import { agree, ask } from "./dialog.js";
import { countIn, durationIn, field, fields, isBlank, isEdited, rateIn, refusal, sizeIn } from "./field.js";
import { warning } from "./notice.js";
import { PairEditor } from "./pairs.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Track } from "../core/track.js" */
/** @typedef {Pick<Setting, "type" | "neverNone"> & {name: string}} Typed */

/** Each starts at a setting, and runs up to the next. @type {Partial<Record<keyof Settings, string>>} */
const sectionStarts = {
  rate: "Pace and tenants",
  backoff: "Failures",
  max_messages: "Caps",
  history: "History",
  push_url: "Push",
  drop_unheard: "Subscribers",
};

/** @param {Kind} kind */
export const settingsOf = (kind) => editable.filter(({ scope }) => scope === kind || scope === "both");

/** @param {string | undefined} name */
export const labelOf = (name) => editable.find((setting) => setting.name === name)?.label;

/** A secret's field starts empty, which keeps it. @param {Typed} setting @param {unknown} value */
export function controlFor({ name, type, neverNone }, value) {
  if (type === "flag") return input(name, { type: "checkbox", checked: Boolean(value) });
  if (!value && !neverNone) return input(name, { placeholder: "none" });
  if (type === "secret") return input(name, { placeholder: "set, and not shown" });
  const text =
    type === "duration" ? duration(Number(value)) : type === "size" ? exactSize(Number(value)) : String(value);
  return input(name, { value: text });
}

/** @param {Typed} setting @param {HTMLInputElement} control */
export function valueIn({ type, neverNone }, control) {
  if (type === "flag") return control.checked;
  const text = control.value.trim();
  const none = text.toLowerCase() === "none" && !neverNone;
  if (type === "queue") return text; // a queue may be named none
  if (type === "url" || type === "secret") return none ? "" : text;
  if (isBlank(control)) throw refusal(control, `is empty. Give it a value${neverNone ? "" : ", or type none"}.`);
  return none ? 0 : { duration: durationIn, count: countIn, size: sizeIn, rate: rateIn }[type](control);
}

/**
 * A retention is the only setting that removes messages.
 * @param {Track} track @param {Record<string, unknown>} change
 */
async function agreeToLoss({ path, name }, change) {
  const { matched } = await call("PATCH", path, { body: change, query: { dry_run: "true" } });
  if (matched === 0) return;
  const lost = counted(matched, "message");
  const text = `A retention of ${duration(Number(change.retention))} removes ${lost} from ${name} at once. This cannot be undone.`;
  await agree({ title: `Remove ${lost}?`, verb: "Remove and save" }, text);
}

/** @param {Track} track @param {Record<string, unknown>} change */
async function agreeToForget({ name, info: { settings } }, change) {
  const shorter = Number(change.history ?? Infinity) < settings.history;
  if (!shorter && !(settings.history > 0 && change.history_bodies === false)) return;
  const older = change.history ? `what left more than ${duration(Number(change.history))} ago` : "everything";
  const lost = [shorter && older, change.history_bodies === false && "all bodies"].filter(Boolean).join(" and ");
  await agree(
    { title: "Forget history?", verb: "Forget and save" },
    `The history of ${name} forgets ${lost}. This cannot be undone.`,
  );
}

/** @param {Info} info @param {"tags" | "push_headers"} setting */
const pairsOf = ({ settings, declared }, setting) =>
  Object.entries(settings[setting] ?? {}).map(([name, value]) => ({
    name,
    value: setting === "tags" ? value : "",
    hidden: setting !== "tags",
    declared: declared?.includes(`${setting}.${name}`),
  }));

/**
 * Sends only what was edited, so that it undoes nobody else's change and wipes no secret.
 * @param {Track} track @param {string} [first] the setting that gets the focus
 */
export function editSettings(track, first) {
  const { kind, path, name, info } = track;
  const rows = settingsOf(kind).map((setting) => ({
    setting,
    control: controlFor(setting, info.settings[setting.name]),
  }));
  const tags = new PairEditor("tag", pairsOf(info, "tags"));
  const headers = new PairEditor("header", pairsOf(info, "push_headers"), { anyCase: true });

  let section = fields();
  /** @type {Child[]} */
  const content = [section];
  for (const { setting, control } of rows) {
    const title = sectionStarts[setting.name];
    if (title) {
      section = fields();
      content.push(h("h3", {}, title), section, setting.name === "push_url" && headers.element);
    }
    const hint =
      setting.type === "secret" && info.settings[setting.name] ? "Empty keeps it, and none removes it." : setting.help;
    section.append(field(setting.label, control, hint, info.declared?.includes(setting.name)));
  }
  content.push(h("h3", {}, "Tags"), tags.element);

  ask({ title: `Settings of ${name}`, verb: "Save" }, content, async () => {
    /** @type {Record<string, unknown>} */
    const change = {};
    for (const { setting, control } of rows.filter(({ control }) => isEdited(control))) {
      const value = valueIn(setting, control);
      if (setting.type === "queue" && value && !may("send", String(value)))
        throw refusal(control, "is one that this key may not send to.");
      change[setting.name] = value;
    }
    const names = Object.keys(change);
    for (const [setting, pairs] of Object.entries({ tags: tags.changes(), push_headers: headers.changes() })) {
      names.push(...Object.keys(pairs).map((key) => `${setting}.${key}`));
      if (Object.keys(pairs).length > 0) change[setting] = pairs;
    }
    if (names.length === 0) throw new Error("Nothing was edited.");
    if (change.retention) await agreeToLoss(track, change);
    await agreeToForget(track, change);
    await call("PATCH", path, { body: change });
    const undone = names.filter((edited) => info.declared?.includes(edited)).join(", ");
    const saved = `Saved the settings of ${name}.`;
    return undone ? warning(`${saved} The config file puts back ${undone} at the next start or reload.`) : saved;
  });
  const chosen = rows.find(({ setting }) => setting.name === first)?.control;
  chosen?.focus();
  chosen?.select();
}
