// Calls to the broker's native API, and the access key that they carry.

const timeoutMs = 20_000;
const keyItem = "vowq.key";

export class Failure extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const codeOf = (error) => (error instanceof Failure ? error.code : "");

export const accessKey = () => sessionStorage.getItem(keyItem) ?? "";

/** Keeps the key until the tab closes. @param {string} key */
export const setAccessKey = (key) => sessionStorage.setItem(keyItem, key);

/**
 * @param {string} method
 * @param {string[]} segments of the path under /v1
 * @param {{query?: Record<string, string | number>, body?: object}} [options] empty parameters are left out
 * @returns {Promise<any>}
 */
export async function call(method, segments, { query = {}, body } = {}) {
  const request = new Request(address(segments, query), {
    method,
    headers: headers(),
    body: body && JSON.stringify(body),
    redirect: "error",
    signal: AbortSignal.timeout(timeoutMs),
  });
  let response, text;
  try {
    response = await fetch(request);
    text = await response.text();
  } catch {
    const doubt = method === "GET" || query.dry_run ? "" : " The change may or may not have been made.";
    throw new Failure("unavailable", `The broker does not answer.${doubt}`);
  }
  const reply = response.headers.get("Content-Type")?.startsWith("application/json") ? JSON.parse(text) : undefined;
  if (response.ok && (reply || response.status === 204)) return reply;
  throw new Failure(
    reply?.error?.code ?? "unavailable",
    reply?.error?.message ?? `The broker's address answered with status ${response.status}.`,
  );
}

/** @param {string[]} segments @param {Record<string, string | number>} query */
function address(segments, query) {
  // A browser resolves these even when escaped, and the call would reach another route.
  if (segments.some((segment) => segment === "." || segment === "..")) {
    throw new Failure("invalid", 'A browser cannot put the name "." or ".." in a path. Use the vowq command.');
  }
  const url = new URL(`../v1/${segments.map(encodeURIComponent).join("/")}`, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value !== "") url.searchParams.set(name, String(value));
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
