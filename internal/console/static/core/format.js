// Numbers and times as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const precise = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

const local = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const sizeUnits = ["B", "KiB", "MiB", "GiB", "TiB"];

/** @param {number} n */
export const count = (n) => whole.format(n);

/** @param {number} n */
export const brief = (n) => compact.format(n);

/** A count for a narrow column. @param {number} n */
export const tally = (n) => (n < 1e6 ? count(n) : brief(n));

/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {Kind} kind */
export const nounOf = (kind) => (kind === "queues" ? "queue" : "topic");

/** A measured rate. @param {number | undefined} perSecond */
export function rate(perSecond) {
  if (perSecond === undefined) return "–";
  return `${(perSecond < 1 ? rough : perSecond < 1000 ? tenths : whole).format(perSecond)}/s`;
}

/** A limit is never rounded. @param {number} perSecond */
export const exactRate = (perSecond) => `${precise.format(perSecond)}/s`;

/** A measured size. @param {number} bytes */
export function size(bytes) {
  const power = Math.min(sizeUnits.length - 1, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${tenths.format(bytes / 1024 ** power)} ${sizeUnits[power]}`;
}

/** In the largest unit that leaves whole quarters. @param {number} bytes */
export function exactSize(bytes) {
  const power = sizeUnits.findLastIndex((_, i) => i === 0 || (bytes >= 1024 ** i && (4 * bytes) % 1024 ** i === 0));
  return `${precise.format(bytes / 1024 ** power)} ${sizeUnits[power]}`;
}

/** @param {number} seconds @returns {string[]} such as ["1h", "30m"] */
function parts(seconds) {
  const amounts = {
    d: Math.floor(seconds / 86_400),
    h: Math.floor(seconds / 3600) % 24,
    m: Math.floor(seconds / 60) % 60,
    s: Number((seconds % 60).toFixed(6)),
  };
  const used = Object.entries(amounts).filter(([, amount]) => amount > 0);
  return used.length > 0 ? used.map(([unit, amount]) => amount + unit) : ["0s"];
}

/** A setting's value, as the broker reads it back. @param {number} seconds */
export const duration = (seconds) => parts(seconds).join("");

/** A measured time, in its two largest units. @param {number} seconds */
export const span = (seconds) => parts(Math.round(seconds)).slice(0, 2).join("\u00a0");

/** Is span for times that may be short. @param {number} seconds */
export function fineSpan(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)}ms`;
  return seconds < 10 ? `${tenths.format(seconds)}s` : span(seconds);
}

/** @param {string} timestamp */
export function relative(timestamp) {
  const seconds = (Date.parse(timestamp) - Date.now()) / 1000;
  return seconds >= 0.5 ? `in ${span(seconds)}` : `${span(Math.abs(seconds))} ago`;
}

/** In the browser's zone. @param {string | number} timestamp */
export const dateAndTime = (timestamp) => local.format(new Date(timestamp));

/** @param {string | undefined} timestamp */
export const moment = (timestamp) => timestamp && `${dateAndTime(timestamp)} (${relative(timestamp)})`;

/** @param {string} text @param {number} length */
export const clip = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

/** One of the API's names, such as in_flight, as a label. @param {string} name */
export const worded = (name) =>
  name === "dead_lettered" ? "Dead-lettered" : name.replace(/^./, (first) => first.toUpperCase()).replaceAll("_", " ");
