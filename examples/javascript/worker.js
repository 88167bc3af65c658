// Runs the jobs of a standard queue, one at a time, until SIGTERM or Ctrl-C.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { BrokerError, call, callOnce } from "./broker.js";

/**
 * @typedef {object} Message
 * @property {string} id
 * @property {string} receipt
 * @property {number} expires_in seconds until the deadline
 * @property {string} [body]
 * @property {string} [body_base64]
 * @property {Record<string, unknown>} [attributes]
 */

/**
 * The work. A job can run more than once, so it has to be safe to repeat.
 * @param {{url: string}} link
 */
async function checkLink({ url }) {
  const response = await fetch(url, { signal: AbortSignal.timeout(60_000) });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  console.log(`${url} works`);
}

/** @type {Map<unknown, (args: any) => Promise<void>>} */
const handlers = new Map([["check_link", checkLink]]);

let stopping = false;
/** @type {Message[]} received, and not started */
let waiting = [];

/** Gives back what has not been started. A snooze costs no attempt. */
const snoozeWaiting = () => settle("release", waiting.splice(0), { snooze: true });

/**
 * At a stop it has the broker answer at once. Hanging up could lose messages until their deadline.
 * @returns {Promise<Message[]>}
 */
async function receive() {
  const name = randomUUID();
  const ending = setInterval(() => {
    if (stopping) callOnce("DELETE", `/receives/${name}`).catch(() => {}); // it can overtake the receive, so it is repeated
  }, 100);
  try {
    return (await callOnce("POST", "/receive?max=10&wait=10", undefined, { "Vowq-Receive-Id": name })).messages;
  } finally {
    clearInterval(ending);
  }
}

/**
 * Deletes or releases. If that fails, the messages come again after their deadline.
 * @param {"delete" | "release"} action
 * @param {Message[]} messages
 * @param {{error?: string, snooze?: boolean, delay?: number}} [fields]
 */
async function settle(action, messages, fields) {
  if (messages.length === 0) return;
  try {
    const { results } = await call("POST", `/${action}`, { receipts: messages.map((m) => m.receipt), ...fields });
    for (const [i, { outcome }] of results.entries()) {
      if (outcome !== "done" && outcome !== "gone") console.warn(`could not ${action} ${messages[i].id}: ${outcome}`);
    }
  } catch (error) {
    console.warn(`could not ${action}: ${error}`);
  }
}

/**
 * Restarts the deadlines, and forgets waiting messages that are no longer ours.
 * @param {Message[]} messages
 */
async function extend(messages) {
  try {
    const { results } = await callOnce("POST", "/extend", { receipts: messages.map((m) => m.receipt) });
    const lost = messages.filter((_, i) => results[i].outcome !== "done");
    waiting = waiting.filter((m) => !lost.includes(m));
  } catch (error) {
    console.warn(`could not extend: ${error}`); // the next turn still comes before the deadline
  }
}

/** @param {Message} message */
async function run(message) {
  const handler = handlers.get(message.attributes?.["vowq.kind"]);
  if (!handler) {
    // Another worker may know the kind, as during a deploy.
    return settle("release", [message], { snooze: true, delay: 10 });
  }
  try {
    await handler(JSON.parse(message.body ?? Buffer.from(message.body_base64 ?? "", "base64").toString()));
  } catch (error) {
    console.warn(`${message.id} failed: ${error}`);
    return settle("release", [message], { error: String(error) }); // it comes again, after a backoff
  }
  return settle("delete", [message]);
}

/** Runs the messages of one receive, and keeps hold of those that wait their turn. */
async function work() {
  let running = waiting[0];
  // A timer fires only while the handler awaits, so long computations belong in a worker thread.
  const extending = setInterval(() => extend([running, ...waiting]), (running.expires_in * 1000) / 3);
  while (waiting.length > 0 && !stopping) {
    [running, ...waiting] = waiting;
    await run(running);
  }
  clearInterval(extending);
  await snoozeWaiting();
}

for (const signal of ["SIGTERM", "SIGINT"]) {
  process.on(signal, () => {
    stopping = true;
    snoozeWaiting(); // other workers need not wait for the job that is running
  });
}

while (!stopping) {
  try {
    waiting = await receive();
    if (waiting.length > 0) await work();
  } catch (error) {
    if (!(error instanceof BrokerError && error.retryable)) throw error;
    console.warn(`could not receive: ${error}`);
    await sleep(1000);
  }
}
