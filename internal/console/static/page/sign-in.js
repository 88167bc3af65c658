// What a broker with access keys shows first.

import { setAccessKey } from "../core/api.js";
import { h, input } from "../core/dom.js";
import { field } from "../form/field.js";

/** @param {string} refusal of the key that was tried, if one was */
export function signIn(refusal) {
  const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    setAccessKey(String(new FormData(event.target).get("key")).trim());
  };
  const key = input("key", { type: "password", required: true, placeholder: "ID:SECRET" });
  return h(
    "form",
    { class: "sign-in panel", onsubmit },
    h("h1", {}, "This broker needs an access key"),
    field("Access key", key, "It is kept until this tab closes."),
    refusal && h("p", { class: "refusal", role: "alert" }, refusal),
    h("button", { class: "primary" }, "Sign in"),
  );
}
