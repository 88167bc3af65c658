// Calls to the broker's native API, and the access key that they carry.

const timeoutMs = 20_000;
/** For a call that looks through a whole queue or history before it answers. */
const searchTimeoutMs = 3_600_000;
const keyItem = "vowq.key";

/**
 * @typedef {object} Options
 * @property {Record<string, string | number | string[]>} [query] empty parameters are left out
 * @property {object} [body]
 * @property {AbortSignal} [signal]
 * @property {boolean} [searches] gives it an hour
 */

export class Failure extends Error {
  /** @param {string} code @param {string} message @param {string} [field] the setting that was refused */
  constructor(code, message, field) {
    super(message);
    this.code = code;
    this.field = field;
  }
}

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const codeOf = (error) => (error instanceof Failure ? error.code : "");

export const accessKey = () => sessionStorage.getItem(keyItem) ?? "";

/** Keeps the key until the tab closes. The reload drops all that the key before could see. @param {string} key */
export function setAccessKey(key) {
  sessionStorage.setItem(keyItem, key);
  location.reload();
}

/**
 * @param {string} method
 * @param {string[]} segments of the path under /v1
 * @param {Options} [options]
 * @returns {Promise<{status: number, reply: any}>}
 */
export async function exchange(method, segments, { query = {}, body, signal, searches } = {}) {
  const timeout = AbortSignal.timeout(searches ? searchTimeoutMs : timeoutMs);
  const request = new Request(urlOf(segments, query), {
    method,
    headers: headers(),
    body: body && JSON.stringify(body),
    redirect: "error",
    cache: "no-store", // or the browser holds a call back until an equal one has been answered
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  });
  const doubt = method === "GET" || query.dry_run ? "" : " The change may or may not have been made.";
  let response, text;
  try {
    response = await fetch(request);
    text = await response.text();
  } catch {
    throw new Failure("unavailable", `The broker does not answer.${doubt}`);
  }
  const reply = response.headers.get("Content-Type")?.startsWith("application/json") ? JSON.parse(text) : undefined;
  if (response.ok && (reply || response.status === 204)) return { status: response.status, reply };
  const { code = "unavailable", message, field } = reply?.error ?? {};
  const reason = message ?? `The broker's address answered with status ${response.status}`;
  throw new Failure(code, code === "unavailable" || code === "internal" ? `${reason}.${doubt}` : reason, field);
}

/** @param {Parameters<typeof exchange>} request */
export const call = async (...request) => (await exchange(...request)).reply;

/** Gives undefined for what does not exist. @param {string[]} segments @param {Options} [options] */
export const find = (segments, options) =>
  call("GET", segments, options).catch((error) => (codeOf(error) === "not_found" ? undefined : Promise.reject(error)));

/** @param {string[]} segments @param {NonNullable<Options["query"]>} query */
function urlOf(segments, query) {
  // A browser resolves these even when escaped, and the call would reach another route.
  if (segments.some((segment) => segment === "." || segment === "..")) {
    throw new Failure("invalid", 'A browser cannot put the name "." or ".." in a path. Use the vowq command.');
  }
  // Relative, for a proxy that adds a prefix.
  const url = new URL(`../v1/${segments.map(encodeURIComponent).join("/")}`, location.href);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) if (value !== "") url.searchParams.append(name, String(value));
  }
  return url;
}

function headers() {
  const all = new Headers({ "Content-Type": "application/json" });
  // A header holds bytes, one for each character, and the broker compares UTF-8.
  const key = String.fromCharCode(...new TextEncoder().encode(accessKey()));
  if (key) all.set("Authorization", `Bearer ${key}`);
  return all;
}
