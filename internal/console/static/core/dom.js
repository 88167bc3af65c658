// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

/** @typedef {Node | string | false | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Properties */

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

/**
 * Its label is its key, so a redraw never turns it into another button.
 * @param {string} label @param {() => unknown} onclick @param {Properties} [properties]
 */
export const button = (label, onclick, properties) =>
  h("button", { type: "button", "data-key": label, onclick, ...properties }, label);

/**
 * The one button that does turn into another. For a moment after it has, it takes no click.
 * @param {boolean} paused @param {(paused: boolean) => unknown} setPaused @param {string} [subject]
 */
export function pauseButton(paused, setPaused, subject) {
  const verb = paused ? "Resume" : "Pause";
  const label = subject && `${verb} ${subject}`;
  return button(verb, () => setPaused(!paused), {
    class: "toggle",
    "data-key": "",
    "data-does": verb,
    "aria-label": label,
  });
}

/** @param {string} name @param {Properties} [properties] */
export const input = (name, properties) =>
  h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...properties });

/** @param {string} id */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Has the page drawn again from what is known. @param {boolean} asked the user wants another view */
export const redraw = (asked = false) => dispatchEvent(new CustomEvent("vowq:redraw", { detail: asked }));
