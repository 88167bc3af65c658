// The page of the cluster's nodes, and the line that other pages show when one is missing.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, counted } from "../core/format.js";
import { now, read, turn, turnSeconds } from "../core/reading.js";
import { awaited, badge, blank, definitions, table } from "../view/parts.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Page } from "../main.js" */
/** @import { Column } from "../view/parts.js" */

const roles = { leader: "Leader", voter: "Voter", learner: "Catching up", expected: "Has not joined" };

/** @type {(signal: AbortSignal) => Promise<Cluster>} */
const load = (signal) => call("GET", ["cluster"], { signal });

/** Every page reads it, since a node without a leader still answers this. */
const readCluster = () => read(["cluster"], load, turn());

/** Empty while all is well, or unknown. */
export function clusterTrouble() {
  const { value, failure, at = 0 } = readCluster();
  if (!value?.node || failure || now() - at > 2 * turnSeconds) return "";
  const { node, leader, ready, members } = value;
  if (!leader) return `Node ${node} knows no leader. It serves no calls until a majority of the voters elects one.`;
  if (!ready) return `Node ${node} serves no calls: the leader, ${leader}, is starting or has lost its majority.`;
  const missing = members.filter(({ reachable }) => !reachable).map(({ name }) => name);
  if (missing.length === 0) return "";
  return `Out of reach: ${missing.join(", ")}. The cluster serves, and ${margin(members)}.`;
}

/** @returns {Page} */
export function clusterPage() {
  const source = readCluster();
  const { value, failure, waited } = source;
  const page = (/** @type {string} */ headline, /** @type {Child[]} */ ...rest) => ({
    title: "Cluster",
    source,
    content: [h("h1", {}, headline), ...rest],
  });
  if (!value) return page("Cluster", h("div", { class: "panel" }, awaited(source)));
  if (!value.node) {
    const flags = h("code", {}, "--node, --peers and --peer-secret-file");
    const text = blank(
      "Its messages survive a crash, but not the loss of its disk. For that, run three nodes with ",
      flags,
      ".",
    );
    return page("This broker runs alone", h("div", { class: "panel" }, text));
  }
  const { node, leader, term, ready, members } = value;
  /** @type {[string, Child][]} */
  const figures = [
    ["Leader", leader || "none"],
    ["This node", node],
    ["Term", count(term)],
  ];
  const serving = ready ? `The cluster serves, and ${margin(members)}` : "This node cannot serve";
  const headline =
    failure || waited > turnSeconds ? `Node ${node} does not answer. This is what it last said` : serving;
  const nodes = table("Nodes", columnsOf(Boolean(leader)), members, ({ name }) => name);
  return page(headline, definitions(figures, "figures panel"), h("div", { class: "catalog panel" }, nodes));
}

/** @param {Member[]} members */
function margin(members) {
  const voters = members.filter(({ role }) => role === "leader" || role === "voter");
  const spare = voters.filter(({ reachable }) => reachable).length - Math.floor(voters.length / 2) - 1;
  return spare > 0 ? `can lose ${counted(spare, "node")}` : "stops if it loses another node";
}

/** Only a leader knows how far behind the others are. @param {boolean} led @returns {Column<Member>[]} */
const columnsOf = (led) => [
  { label: "Node", style: "subject name", cell: ({ name }) => name },
  {
    label: "Status",
    style: "status",
    cell: ({ reachable }) => (reachable ? badge("good", "Up") : badge("bad", "Out of reach")),
  },
  { label: "Role", style: "text", cell: ({ role }) => roles[role] },
  { label: "Address", style: "text", cell: ({ address }) => address },
  { label: "Version", style: "text", cell: ({ version }) => version ?? "–" },
  { label: "Batches behind", style: "number limit", cell: ({ lag }) => (led ? count(lag) : "–") },
];
