// Rows of names and values: tags, headers and attributes.

import { button, h, input } from "../core/dom.js";
import { declaredNote, refusal } from "./field.js";

/**
 * @typedef {object} Pair
 * @property {string} name
 * @property {string} value
 * @property {string} [type]
 * @property {boolean} [declared] in the config file
 * @property {boolean} [hidden] the broker has a value, and does not show it
 */
/** @typedef {{was?: Pair, name: HTMLInputElement, value: HTMLTextAreaElement, type: HTMLInputElement}} Row */

export class PairEditor {
  /** @type {Row[]} */
  #rows = [];
  #list = h("div", { class: "pairs" });
  #adder;
  #noun = "";

  /** @param {string} noun @param {Pair[]} initial @param {{typed?: boolean, anyCase?: boolean}} [options] */
  constructor(noun, initial, options = {}) {
    this.#noun = noun;
    this.initial = initial;
    this.options = options;
    for (const pair of initial) this.#add(pair);
    this.#adder = button(`Add ${noun}`, () => this.#add().focus());
    this.element = h("div", {}, this.#list, this.#adder);
  }

  /** @param {Pair} [was] @returns {HTMLInputElement} */
  #add(was) {
    const noun = this.#noun;
    const label = (/** @type {string} */ part) => `The ${noun}'s ${part}`;
    const placeholder = was?.hidden ? "set, and not shown" : "value";
    /** @type {Row} */
    const row = {
      was,
      name: input(`${noun}-name`, { value: was?.name, placeholder: "name", "aria-label": label("name") }),
      value: h("textarea", { name: `${noun}-value`, rows: 1, placeholder, "aria-label": label("value") }, was?.value),
      type: input(`${noun}-type`, { value: was?.type, placeholder: "String", "aria-label": label("type") }),
    };
    const remove = () => {
      this.#rows = this.#rows.filter((other) => other !== row);
      line.remove();
      this.#adder.focus();
    };
    const line = h(
      "div",
      { class: "pair" },
      row.name,
      row.value,
      this.options.typed && row.type,
      button("Remove", remove, { "aria-label": `Remove the ${noun} ${was?.name ?? ""}` }),
      was?.declared && declaredNote(),
    );
    this.#rows.push(row);
    this.#list.append(line);
    return row.name;
  }

  /** Every pair, with its row. Only a row with nothing in it is left out. */
  pairs() {
    const names = new Set();
    return this.#rows.flatMap((row) => {
      const { was } = row;
      // A control changes line ends, so what was not edited is taken from where it came.
      const name = was && row.name.value === was.name.replace(/[\r\n]/g, "") ? was.name : row.name.value;
      const value = was && row.value.value === was.value.replace(/\r\n?/g, "\n") ? was.value : row.value.value;
      if (!was && !name && !value && !row.type.value) return [];
      if (name !== was?.name && name.trim() === "") throw refusal(row.name, "is empty. Name it, or remove its row.");
      if (was?.hidden && name !== was.name && !value) throw refusal(row.value, "has to be typed again for a new name.");
      const same = this.options.anyCase ? name.toLowerCase() : name;
      if (names.has(same)) throw refusal(row.name, `“${name}” is given twice.`);
      names.add(same);
      return [{ name, value, type: row.type.value.trim(), row }];
    });
  }

  /** What was edited, with null for a name that went. @returns {Record<string, string | null>} */
  changes() {
    const pairs = this.pairs();
    const gone = this.initial.filter((old) => !pairs.some(({ name }) => name === old.name));
    const edited = pairs.filter(({ name, value, row: { was } }) => name !== was?.name || value !== was.value);
    return Object.fromEntries([
      ...gone.map(({ name }) => [name, null]),
      ...edited.map(({ name, value }) => [name, value]),
    ]);
  }
}
