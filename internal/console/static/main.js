// The frame around the pages: the address, the access key, and the turns at the broker.

import { accessKey, codeOf, reasonOf, setAccessKey } from "./api.js";
import { catalogs, turnSeconds } from "./catalog.js";
import { ClusterPage } from "./cluster.js";
import { DetailPage } from "./detail.js";
import { field, input } from "./dialog.js";
import { button, byID, h, show } from "./dom.js";
import { span } from "./format.js";
import { ListPage } from "./list.js";
import { now } from "./track.js";

const lists = { queues: new ListPage("queues"), topics: new ListPage("topics") };
const cluster = new ClusterPage();

let page = pageAt(location.hash);
/** Why the last turn failed, if it did. @type {unknown} */
let failure;
/** @type {number | undefined} */
let heardAt;
let changed = false;
/** Cuts the wait for the next turn short. */
let hurry = () => {};

/** @param {string} hash */
function pageAt(hash) {
  const [, section, name] = hash.split("/");
  if (section === "cluster") return cluster;
  const kind = section === "topics" ? "topics" : "queues";
  // Unlike decodeURIComponent, this does not throw on an address that was cut short.
  return name ? new DetailPage(kind, new URLSearchParams(`n=${name}`).get("n") ?? "") : lists[kind];
}

const locked = () => codeOf(failure) === "unauthenticated";

/** Starting afresh drops everything that the key before could see. @param {string} key */
function useKey(key) {
  setAccessKey(key);
  location.reload();
}

function signIn() {
  const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    useKey(String(new FormData(event.target).get("key")).trim());
  };
  const key = input("key", { type: "password", required: true, placeholder: "ID:SECRET" });
  return h(
    "form",
    { class: "panel sign-in", onsubmit },
    h("h1", {}, "This broker needs an access key"),
    field("Access key", key, "It is kept until this tab closes."),
    accessKey() && h("p", { class: "refusal", role: "alert" }, reasonOf(failure)),
    h("button", { class: "primary" }, "Sign in"),
  );
}

function header() {
  const section = page === cluster ? "cluster" : page.kind;
  const tab = (/** @type {string} */ name, /** @type {string} */ label) =>
    h("a", { class: "tab", href: `#/${name}`, "aria-current": name === section && "page" }, label);
  const silence = heardAt === undefined ? "Not connected" : `Figures are ${span(now() - heardAt)} old`;
  return [
    h("a", { class: "brand", href: "#/queues" }, h("img", { src: "icon.svg", alt: "" }), "vowq"),
    h("nav", { "aria-label": "Sections" }, tab("queues", "Queues"), tab("topics", "Topics"), tab("cluster", "Cluster")),
    !locked() && h("span", { class: `pulse ${failure ? "bad" : "good"}` }, h("span", {}, failure ? silence : "Live")),
    !locked() && accessKey() && button("Sign out", () => useKey("")),
  ];
}

function draw() {
  const trouble = !locked() && (cluster.trouble() || (failure ? reasonOf(failure) : ""));
  document.title = `${page.title} · vowq`;
  show(byID("header"), header());
  show(byID("outage"), trouble && h("p", {}, trouble));
  const key = `${page.kind} ${page.constructor.name} ${page.title}`;
  const stale = Boolean(failure) && page !== cluster;
  show(
    byID("page"),
    locked() ? signIn() : h("div", { "data-key": key, class: stale ? "view stale" : "view" }, ...page.render()),
  );
}

async function turn() {
  const [current, afterChange] = [page, changed];
  changed = false;
  const clusterRead = cluster.read();
  try {
    await catalogs[current.kind].advance(current.watched());
    [failure, heardAt] = [undefined, now()];
    draw(); // also decides which queues the update looks into
    await current.update(afterChange);
  } catch (error) {
    failure = error;
  }
  await clusterRead;
  draw();
}

/** One turn at a time, so that a slow broker is asked less. A hidden tab asks nothing. */
async function watch() {
  while (!locked()) {
    const hurried = new Promise((resolve) => {
      hurry = () => resolve(undefined);
    });
    if (!document.hidden) await turn();
    if (!locked() && (failure || document.hidden || catalogs[page.kind].complete)) {
      await Promise.race([hurried, new Promise((resolve) => setTimeout(resolve, turnSeconds * 1000))]);
    }
  }
  document.querySelector("dialog")?.close();
  byID("page").querySelector("input")?.focus();
}

addEventListener("hashchange", () => {
  document.querySelector("dialog")?.close();
  page = pageAt(location.hash);
  draw();
  byID("page").focus({ preventScroll: true });
  scrollTo(0, 0);
  hurry();
});
addEventListener("keydown", (event) => {
  const filter = document.querySelector("input[type=search]");
  const typing = document.querySelector("dialog, input:focus");
  if (event.key !== "/" || typing || !(filter instanceof HTMLElement)) return;
  event.preventDefault();
  filter.focus();
});
addEventListener("vowq:change", () => {
  changed = true;
  hurry();
});
addEventListener("vowq:redraw", draw);
document.addEventListener("visibilitychange", () => hurry());

draw();
watch();
