// Who is signed in, and what that key may do. The broker decides; this only spares a user buttons that it would refuse.

import { call } from "./api.js";
import { read, turn } from "./reading.js";

/** @type {Caller | undefined} */
let known;

export const caller = () => known;

/** A reload of the broker can change a key's rights, so they are read at every turn. */
export function readCaller() {
  const reading = read(["whoami"], async (signal) => call("GET", ["whoami"], { signal }), turn());
  known = reading.value;
  return reading;
}

/** @param {Right} right */
const patternsOf = (right) => [...(known?.rights[right] ?? []), ...(known?.rights.admin ?? [])];

/** Reads a pattern as Go's path.Match does. @param {string} pattern @param {string} name */
export function matches(pattern, name) {
  const literal = (/** @type {string} */ text) => `\\u{${[...text].at(-1)?.codePointAt(0)?.toString(16)}}`;
  const source = pattern.replace(/\[(\^?)((?:\\.|[^\]])+)\]|\\?./gsu, (part, negation, members) => {
    if (members === undefined) return { "*": ".*", "?": "." }[part] ?? literal(part);
    const ranges = [...members.matchAll(/(\\?.)(?:-(\\?.))?/gsu)].map(([, low, high = low]) =>
      [low, high].map(literal),
    );
    // Go takes a range that runs backwards for an empty one, where a RegExp would throw.
    const sound = ranges.filter(
      ([low, high]) => Number.parseInt(low.slice(3), 16) <= Number.parseInt(high.slice(3), 16),
    );
    return `[${negation}${sound.map((range) => range.join("-")).join("")}]`;
  });
  return new RegExp(`^${source}$`, "u").test(name);
}

/** @param {Right} right @param {string} name */
export const may = (right, name) => patternsOf(right).some((pattern) => matches(pattern, name));

/** Whether there is any name on which the key has the right. @param {Right} right */
export const maySomewhere = (right) => patternsOf(right).length > 0;

export const describeRights = () =>
  Object.entries(known?.rights ?? {}).map(([right, patterns]) => `${right} on ${patterns.join(", ")}`);
