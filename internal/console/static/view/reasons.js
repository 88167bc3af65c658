// A place's messages, counted by what went wrong.

import { hrefWith, parameter } from "../core/address.js";
import { call } from "../core/api.js";
import { button, h } from "../core/dom.js";
import { count, relative } from "../core/format.js";
import { read } from "../core/reading.js";
import { may } from "../core/rights.js";
import { purge, redrive } from "../form/bulk.js";
import { awaited, pageOf, table } from "./parts.js";

/** @import { Filter } from "../core/search.js" */
/** @import { Column } from "./parts.js" */
/** @import { Place } from "./place.js" */

const reasonsOnPage = 8;
/** Errors that are all unlike are not worth counting to their end. */
const mostReasons = 5000;

/** Adds up the broker's pages. @param {string[]} path @param {Filter} filter @param {AbortSignal} signal */
async function countReasons(path, filter, signal) {
  /** @type {Map<string, Reason>} */
  const sums = new Map();
  let after = "";
  do {
    /** @type {ReasonPage} */
    const page = await call("GET", [...path, "reasons"], { query: { ...filter, after }, signal });
    for (const one of page.reasons)
      sums.set(one.reason, { ...one, count: one.count + (sums.get(one.reason)?.count ?? 0) });
    after = page.next ?? "";
  } while (after && sums.size < mostReasons);
  return { reasons: [...sums.values()].sort((a, b) => b.count - a.count), cut: after !== "" };
}

/** @param {Place} place @param {Filter} filter @param {unknown} version */
export function reasonsTable({ id, path, holdsDeadLetters }, filter, version) {
  const reading = read(["reasons", path, filter], (signal) => countReasons(path, filter, signal), version);
  if (!reading.value) return h("div", { class: "reasons" }, awaited(reading));
  const { reasons, cut } = reading.value;
  if (reasons.length === 0) return undefined;

  const subject = (/** @type {Reason} */ { reason, example }) => {
    const href = hrefWith({ [`${id}_reason`]: reason, [`${id}_after`]: "", open: "" });
    const current = reason === parameter(`${id}_reason`);
    return h("a", { href, title: example, "aria-current": current && "true" }, h("code", {}, reason));
  };
  const tools = (/** @type {Reason} */ { reason }) => [
    holdsDeadLetters &&
      button("Redrive…", () => redrive(path, { ...filter, reason }), { "aria-label": `Redrive ${reason}` }),
    button("Purge…", () => purge(path, { ...filter, reason }), { class: "risky", "aria-label": `Purge ${reason}` }),
  ];
  /** @type {Column<Reason>[]} */
  const columns = [
    { label: "Last error, with # for ids and numbers", style: "subject", cell: subject },
    { label: "Messages", style: "number", cell: (one) => h("b", {}, count(one.count)) },
    { label: "Newest", style: "number limit", cell: (one) => relative(one.newest_at) },
    ...(may("admin", path[1]) ? [{ label: "Actions", style: "actions", cell: tools }] : []),
  ];
  const { shown, pager } = pageOf(reasons, reasonsOnPage, `${id}_reasons`);
  const caveat =
    cut &&
    h("span", { class: "age quiet" }, "These errors are too unlike to group. Only the oldest messages were counted.");
  return h(
    "div",
    { class: "reasons" },
    pager && h("div", { class: "notes" }, caveat, pager),
    table("Errors", columns, shown, ({ reason }) => reason),
  );
}
