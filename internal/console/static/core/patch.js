// Brings the page up to date by changing only what differs, so that focus, selected text and typing survive.
//
// Nothing may move under the pointer. So what lies above it, or to its left, keeps its place and its size:
// figures still change, but an element that is due to go stays, marked "gone", and a new one waits.

import { h } from "./dom.js";
import { coolDown, noteMoves } from "./pointer.js";

/** @import { Child } from "./dom.js" */
/** @typedef {{x: number, y: number, held: boolean}} Hold */

const handlers = ["onclick", "oninput", "onsubmit"];

/**
 * Makes content the content of parent, and says whether a part of that has to wait for the pointer.
 * @param {Element} parent @param {Child} content @param {{x: number, y: number}} [pointer]
 */
export function show(parent, content, pointer) {
  const focused = document.activeElement;
  const hold = pointer && { ...pointer, held: false };
  patchChildren(parent, h("div", {}, content), hold);
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  noteMoves(parent);
  return Boolean(hold?.held);
}

/**
 * An element is only reused for the same data-key, or else the same first class:
 * a focused button never turns into another queue's.
 * @param {Node} node
 */
const identity = (node) =>
  node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key") ?? node.classList[0]}` : "";

/** Takes the first node that is like this one out of nodes. @param {ChildNode[]} nodes @param {Node} like */
function take(nodes, like) {
  const wanted = identity(like);
  const at = nodes.findIndex((node) => identity(node) === wanted);
  return at < 0 ? undefined : nodes.splice(at, 1)[0];
}

/** @param {Element} parent @param {Element} model @param {Hold} [hold] */
function patchChildren(parent, model, hold) {
  const [spare, wanted] = [[...parent.childNodes], [...model.childNodes]];
  const nodes = hold ? keepPlaces(spare, wanted, hold) : [];
  for (const next of wanted) {
    const node = take(spare, next);
    nodes.push(node ? patch(node, next) : next);
  }
  for (const node of spare) node.remove();
  nodes.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}

/**
 * Patches and returns the nodes up to the pointer, and leaves in spare and wanted what may come after them.
 * @param {ChildNode[]} spare @param {ChildNode[]} wanted @param {Hold} hold
 * @returns {ChildNode[]}
 */
function keepPlaces(spare, wanted, hold) {
  const elements = spare.filter((node) => node instanceof HTMLElement);
  if (elements.length < spare.length) return []; // running text, or a drawing
  const boxes = elements.map((element) => element.getBoundingClientRect());
  const reached = boxes.findLastIndex(
    (box) => box.width > 0 && box.top <= hold.y && (box.bottom <= hold.y || box.left <= hold.x),
  );
  const kept = elements.slice(0, reached + 1);
  const order = [...wanted];
  spare.splice(0, kept.length);
  const models = kept.map((element) => take(wanted, element));
  for (const [i, element] of kept.entries()) patchInPlace(element, boxes[i], models[i], hold);
  hold.held ||= models.some((model, i) => model !== order[i]);

  const last = order.findLastIndex((node) => models.includes(node));
  const early = order.slice(0, last + 1).filter((node) => !spare.some((old) => identity(old) === identity(node)));
  wanted.splice(0, wanted.length, ...wanted.filter((node) => !early.includes(node)));
  return kept;
}

/** @param {HTMLElement} element @param {DOMRect} box @param {ChildNode | undefined} model @param {Hold} hold */
function patchInPlace(element, box, model, hold) {
  if (!model) {
    element.classList.add("gone");
  } else if (box.bottom <= hold.y) {
    patch(element, model);
    Object.assign(element.style, { height: `${box.height}px`, overflowY: "clip" });
    hold.held ||= element.scrollHeight > box.height + 2;
  } else if (box.right <= hold.x) {
    patch(element, model);
    element.style.width = `${box.width}px`;
  } else {
    patch(element, model, hold);
  }
}

/** @param {ChildNode} node @param {ChildNode} model @param {Hold} [hold] */
function patch(node, model, hold) {
  if (!(node instanceof Element && model instanceof Element)) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return node;
  }
  if (node.getAttribute("data-does") !== model.getAttribute("data-does")) coolDown(node);
  if (node instanceof HTMLInputElement && node.getAttribute("value") !== model.getAttribute("value")) {
    const text = model.getAttribute("value") ?? "";
    if (node.value !== text) node.value = text; // as after Back
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name) && name !== "aria-disabled") node.removeAttribute(name); // that one is coolDown's
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  for (const name of handlers) Reflect.set(node, name, Reflect.get(model, name));
  patchChildren(node, model, hold);
  return node;
}
