// Numbers and times as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} n */
export const count = (n) => whole.format(n);

/** @param {number} n */
export const brief = (n) => compact.format(n);

/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {Kind} kind */
export const nounOf = (kind) => (kind === "queues" ? "queue" : "topic");

/** @param {number | undefined} perSecond */
export function rate(perSecond) {
  if (perSecond === undefined) return "–";
  return `${(perSecond < 10 ? rough : whole).format(perSecond)}/s`;
}

/** @param {number} bytes */
export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const scaled = bytes / 1024 ** power;
  return `${(scaled < 10 ? rough : whole).format(scaled)} ${units[power]}`;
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

/** @param {string} timestamp */
export function relative(timestamp) {
  const seconds = (Date.parse(timestamp) - Date.now()) / 1000;
  return seconds > 0 ? `in ${span(seconds)}` : `${span(-seconds)} ago`;
}

/** @param {string} text @param {number} length */
export const clip = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

/** @type {Record<State, string>} */
export const stateNames = { ready: "Ready", in_flight: "In flight", delayed: "Delayed" };
