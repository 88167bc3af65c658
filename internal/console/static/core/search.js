// Reads what is typed into the search box, such as: group:acme since:1h no mailbox

/** The API's conditions. @typedef {Record<string, string | string[]>} Filter */

export const conditions = "id key unique group error text attribute since until state outcome failed source".split(" ");

const repeatable = ["id", "attribute"];
const quoted = String.raw`"(?:[^"\\]|\\.)*"(?=\s|$)`;
const term = new RegExp(String.raw`(?<=^|\s)(?:(${conditions.join("|")}|tenant):\s*(${quoted}|\S*)|${quoted})`, "gi");

/** @param {string} text */
const unquote = (text) => (new RegExp(`^${quoted}$`).test(text) ? text.slice(1, -1).replace(/\\(.)/g, "$1") : text);

/** The term that finds one value. @param {string} name @param {string} value */
export const termOf = (name, value) =>
  `${name}:${/[\s"]/.test(value) ? `"${value.replace(/["\\]/g, "\\$&")}"` : value}`;

/**
 * What is no condition is looked for in every field. A condition is never dropped
 * for being wrong, since that would widen a purge.
 * @param {string} typed @returns {{filter: Filter, problem?: string}}
 */
export function parseSearch(typed) {
  /** @type {Filter} */
  const filter = {};
  let problem;
  const rest = typed.replace(term, (whole, /** @type {string | undefined} */ label, text) => {
    if (!label) return whole;
    const [name, value] = [label.toLowerCase().replace("tenant", "group"), unquote(text)];
    if (value === "") problem = `${label}: needs a value.`;
    else if (repeatable.includes(name)) filter[name] = [filter[name] ?? [], value].flat();
    else if (name in filter) problem = `${label}: is given twice.`;
    else filter[name] = value;
    return "";
  });
  if (rest.trim()) filter.any = unquote(rest.trim());
  if (filter.any === "") problem = "There is nothing between the quotes.";
  if (filter.state && filter.outcome)
    problem = "Give state: or outcome:, not both. A message has an outcome once it has left.";
  return { filter, problem };
}
