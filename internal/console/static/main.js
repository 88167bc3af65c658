// The frame around the pages. Each page is a function of the address and of what has been read,
// and the whole is drawn again whenever either changes.

import { address } from "./core/address.js";
import { accessKey, codeOf, reasonOf, setAccessKey } from "./core/api.js";
import { button, byID, h } from "./core/dom.js";
import { span } from "./core/format.js";
import { show } from "./core/patch.js";
import { aim } from "./core/pointer.js";
import { forgetUnused, nextTurn, now, turnSeconds } from "./core/reading.js";
import { caller, describeRights, readCaller } from "./core/rights.js";
import { clusterPage, clusterTrouble } from "./page/cluster.js";
import { detailPage } from "./page/detail.js";
import { listPage } from "./page/list.js";
import { schedulePage, schedulesPage } from "./page/schedule.js";
import { signIn } from "./page/sign-in.js";

/** @import { Child } from "./core/dom.js" */
/** @import { Reading } from "./core/reading.js" */
/** @typedef {{title: string, content: Child[], source: Reading<unknown>}} Page its source says how fresh it is */

/** A broker that takes longer than this over an answer is not called live. */
const patienceSeconds = 2.5;
const sections = { queues: "Queues", topics: "Topics", schedules: "Schedules", cluster: "Cluster" };

/** When each section last got an answer. @type {Map<string, number>} */
const heardAt = new Map();
/** Where the user left each section's list. @type {Map<string, {hash: string, scroll: number}>} */
const places = new Map();
let shown = address();
/** The refusal of the key, after which nothing more is asked. @type {unknown} */
let lockedOut;

/** @returns {Page} */
function pageAt({ section, name } = address()) {
  if (section === "cluster") return clusterPage();
  if (section === "schedules") return name ? schedulePage(name) : schedulesPage();
  return name ? detailPage(section, name) : listPage(section);
}

/** @param {Reading<unknown>} source */
function freshness(source) {
  if (source.at !== undefined) heardAt.set(shown.section, source.at);
  const at = heardAt.get(shown.section);
  const age = at === undefined ? undefined : now() - at;
  const stale = Boolean(source.failure) || age === undefined || age > turnSeconds + patienceSeconds;
  const silence = stale && source.waited > patienceSeconds && `The broker has not answered for ${span(source.waited)}.`;
  const trouble = source.failure ? reasonOf(source.failure) : silence;
  const word = age === undefined ? "Not connected" : stale ? `Figures are ${span(age)} old` : "Live";
  return { stale, trouble, word };
}

const brand = () => h("a", { class: "brand", href: "#/queues" }, h("img", { src: "icon.svg", alt: "" }), "vowq");

/** @param {{stale: boolean, word: string}} fresh @param {boolean} held */
function header({ stale, word }, held) {
  const tabs = Object.entries(sections).map(([section, label]) => {
    const href = places.get(section)?.hash ?? `#/${section}`;
    return h("a", { class: "tab", href, "aria-current": section === shown.section && "page" }, label);
  });
  const signOut = () => setAccessKey("");
  return [
    brand(),
    h("nav", { "aria-label": "Sections" }, tabs),
    h(
      "div",
      { class: "standing" },
      held && h("span", { class: "held quiet" }, "Holding still under the pointer"),
      h("span", { class: `pulse ${stale ? "bad" : "good"}` }, word),
    ),
    caller()?.id &&
      h(
        "div",
        { class: "caller" },
        h(
          "span",
          { title: describeRights().join("\n") },
          h("span", { class: "said" }, "Signed in as "),
          h("b", {}, caller()?.id),
        ),
        button("Sign out", signOut),
      ),
  ];
}

function drawSignIn() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = "Sign in · vowq";
  show(byID("header"), brand());
  show(byID("outage"), undefined);
  show(byID("page"), signIn(accessKey() && reasonOf(lockedOut)));
  byID("page").querySelector("input")?.focus();
}

/** @param {boolean} asked the user has gone somewhere, so the page may change under the pointer */
function draw(asked = false) {
  if (lockedOut) return;
  shown = address();
  const [who, page, nodes] = [readCaller(), pageAt(), clusterTrouble()];
  forgetUnused();
  lockedOut = [who.failure, page.source.failure].find((failure) => codeOf(failure) === "unauthenticated");
  if (lockedOut) return drawSignIn();

  const fresh = freshness(page.source);
  const main = byID("page");
  main.style.minHeight = `${scrollY + innerHeight - main.offsetTop}px`; // a page that got shorter would scroll
  const key = `${shown.section}/${shown.name}`;
  const view = h("div", { "data-key": key, class: fresh.stale ? "view stale" : "view" }, ...page.content);
  const held = show(main, view, asked ? undefined : aim());
  show(byID("header"), header(fresh, held));
  const trouble = nodes || fresh.trouble;
  show(byID("outage"), trouble && h("p", {}, trouble));
  document.title = `${page.title} · vowq`;
}

/** @param {Element | null | false} element */
function reveal(element) {
  if (element && element.getBoundingClientRect().bottom > innerHeight) element.scrollIntoView();
}

addEventListener("hashchange", (event) => {
  const [from, to] = [address(new URL(event.oldURL).hash), address()];
  if (!from.name) places.set(from.section, { hash: from.hash, scroll: scrollY });
  if (!to.name) places.set(to.section, { hash: to.hash, scroll: places.get(to.section)?.scroll ?? 0 });
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  draw(true);
  // A finding's link may choose a tab that lies below the window, as on a phone.
  const tabs = to.query.get("tab") !== from.query.get("tab") && document.querySelector(".switcher");
  if (from.section === to.section && from.name === to.name) return reveal(tabs);
  byID("page").focus({ preventScroll: true });
  scrollTo(0, to.name ? 0 : (places.get(to.section)?.scroll ?? 0));
  reveal(to.query.has("tab") && tabs);
});
addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || document.querySelector("dialog, input:focus") || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});
addEventListener("vowq:redraw", (event) => draw(event instanceof CustomEvent && event.detail));

// A hidden tab asks nothing. Ages go on between turns, so it is drawn more often than read.
const turn = () => document.hidden || nextTurn();
document.addEventListener("visibilitychange", turn);
setInterval(turn, turnSeconds * 1000);
setInterval(() => document.hidden || draw(), 1000);
draw();
