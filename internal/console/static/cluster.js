// The page of the cluster's nodes, and the line that other pages show when one is missing.

import { call, reasonOf } from "./api.js";
import { definitions, h } from "./dom.js";
import { count, counted } from "./format.js";

/** @import { Child } from "./dom.js" */

const roles = { leader: "Leader", voter: "Voter", learner: "Catching up", expected: "Has not joined" };

export class ClusterPage {
  title = "Cluster";
  /** The queues' history goes on meanwhile. @type {Kind} */
  kind = "queues";
  /** @type {Cluster | undefined} */
  status;
  failure = "";

  watched() {
    return [];
  }

  async update() {}

  /** Every page's turn reads it, since a node without a leader still answers this. */
  async read() {
    try {
      [this.status, this.failure] = [await call("GET", ["cluster"]), ""];
    } catch (error) {
      [this.status, this.failure] = [undefined, reasonOf(error)];
    }
  }

  /** Empty while all is well, or unknown. */
  trouble() {
    if (!this.status?.node) return "";
    const { node, leader, ready, members } = this.status;
    if (!leader) return `Node ${node} knows no leader. It serves no calls until a majority of the voters elects one.`;
    if (!ready) return `Node ${node} serves no calls: the leader, ${leader}, is starting or has lost its majority.`;
    const missing = members.filter(({ reachable }) => !reachable).map(({ name }) => name);
    if (missing.length === 0) return "";
    return `Out of reach: ${missing.join(", ")}. The cluster serves, and ${margin(members)}.`;
  }

  /** @returns {Child[]} */
  render() {
    const { status } = this;
    if (!status) return [h("h1", {}, "Cluster"), h("p", { class: "panel blank" }, this.failure || "Reading…")];
    if (!status.node) return lone();
    const { node, leader, term, ready, members } = status;
    /** @type {[string, Child][]} */
    const figures = [
      ["Leader", leader || "none"],
      ["This node", node],
      ["Term", count(term)],
    ];
    const headline = ready ? `The cluster serves, and ${margin(members)}` : "This node cannot serve";
    return [h("h1", {}, headline), definitions(figures, "panel figures"), table(members, Boolean(leader))];
  }
}

/** @param {Member[]} members */
function margin(members) {
  const voters = members.filter(({ role }) => role === "leader" || role === "voter");
  const spare = voters.filter(({ reachable }) => reachable).length - Math.floor(voters.length / 2) - 1;
  return spare > 0 ? `can lose ${counted(spare, "node")}` : "stops if it loses another node";
}

function lone() {
  const flags = h("code", {}, "--node, --peers and --peer-secret-file");
  const text = [
    "Its messages survive a crash, but not the loss of its disk. For that, run three nodes with ",
    flags,
    ".",
  ];
  return [h("h1", {}, "This broker runs alone"), h("p", { class: "panel blank" }, text)];
}

/** Only a leader knows how far behind the others are. @param {Member[]} members @param {boolean} led */
function table(members, led) {
  const header = ["Node", "Status", "Role", "Address", "Batches behind"].map((label) =>
    h("th", { scope: "col" }, label),
  );
  const rows = members.map(({ name, address, role, reachable, lag }) =>
    h(
      "tr",
      { "data-key": name },
      h("td", { class: "name" }, name),
      h("td", {}, h("span", { class: `badge ${reachable ? "good" : "bad"}` }, reachable ? "Up" : "Out of reach")),
      h("td", {}, roles[role]),
      h("td", {}, address),
      h("td", {}, led ? count(lag) : "–"),
    ),
  );
  const head = h("thead", {}, h("tr", {}, header));
  return h(
    "div",
    { class: "panel nodes", tabindex: 0 },
    h("table", { "aria-label": "Nodes" }, head, h("tbody", {}, rows)),
  );
}
