// Builds elements, and brings the page up to date with them. A string only
// ever becomes a text node or an attribute's value, never markup.

/** @typedef {Node | string | false | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Properties */

const handlers = ["onclick", "oninput", "onsubmit"];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Properties} properties @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  return fill(document.createElement(tag), properties, children);
}

/** @param {string} tag @param {Properties} properties @param {Child[]} children */
export function svg(tag, properties, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

/**
 * @template {Element} E
 * @param {E} element @param {Properties} properties @param {Child[]} children
 */
function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/** @param {string} label @param {() => unknown} onclick @param {Properties} [properties] */
export const button = (label, onclick, properties) => h("button", { type: "button", onclick, ...properties }, label);

/** @param {Kind} kind @param {string} name */
export const hrefOf = (kind, name) => `#/${kind}/${encodeURIComponent(name)}`;

/** @param {Kind} kind @param {string} name */
export const link = (kind, name) => h("a", { class: "name", href: hrefOf(kind, name) }, name);

/** Terms and their values; a term without one is left out. @param {[string, Child][]} pairs @param {string} style */
export function definitions(pairs, style) {
  const given = pairs.filter(([, value]) => value !== undefined && value !== false);
  return h(
    "dl",
    { class: style },
    given.map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))),
  );
}

/** @param {string} id */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Makes children the content of parent by changing only what differs, so that
 * focus, selected text and typing survive. An element with a data-key is only
 * reused for the same key: a focused button never turns into another queue's.
 * @param {Element} parent @param {Child[]} children
 */
export function show(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, h("div", {}, ...children));
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @param {Node} node */
const identity = (node) => (node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key")}` : "");

/** @param {Element} parent @param {Element} model */
function patchChildren(parent, model) {
  const spare = [...parent.childNodes];
  const nodes = [...model.childNodes].map((wanted) => {
    const at = spare.findIndex((node) => identity(node) === identity(wanted));
    return at < 0 ? wanted : patch(spare.splice(at, 1)[0], wanted);
  });
  for (const node of spare) node.remove();
  nodes.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}

/** @param {ChildNode} node @param {ChildNode} model */
function patch(node, model) {
  if (!(node instanceof Element && model instanceof Element)) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  for (const name of handlers) Reflect.set(node, name, Reflect.get(model, name));
  patchChildren(node, model);
  return node;
}

/** Asks for the page to be drawn again from what is known. */
export const redraw = () => dispatchEvent(new Event("vowq:redraw"));

/** Says that the broker's state was changed from here, so that the page reads it again. */
export const announceChange = () => dispatchEvent(new Event("vowq:change"));
