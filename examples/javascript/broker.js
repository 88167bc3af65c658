// Calls to one queue of vowq's HTTP API.

import { setTimeout as sleep } from "node:timers/promises";

const url = (process.env.VOWQ_URL ?? "http://127.0.0.1:9324").replace(/\/$/, "");
const key = process.env.VOWQ_KEY; // ID:SECRET, if the broker has access keys
export const queue = "links";

/** A call failed. If it is retryable, it may still have taken effect. */
export class BrokerError extends Error {
  /**
   * @param {string} message
   * @param {boolean} retryable
   */
  constructor(message, retryable) {
    super(message);
    this.retryable = retryable;
  }
}

/**
 * Returns the JSON of the answer.
 * @param {string} method
 * @param {string} path below the queue's
 * @param {object} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<any>}
 */
export async function callOnce(method, path, body, headers) {
  const request = new Request(`${url}/v1/queues/${queue}${path}`, {
    method,
    headers: { ...headers, ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify(body),
  });
  /** @param {Error} error */
  const noAnswer = (error) => Promise.reject(new BrokerError(`no answer from ${url}: ${error.cause ?? error}`, true));
  const response = await fetch(request, { signal: AbortSignal.timeout(15_000) }).catch(noAnswer);
  const text = await response.text().catch(noAnswer);
  const { ok, status } = response;
  if (!ok) {
    throw new BrokerError(`${status} ${text.trim()}`, status === 408 || status === 429 || status >= 500);
  }
  return JSON.parse(text || "null");
}

/**
 * Retries for 30 seconds, which outlasts a restart or an election.
 * @param {string} method
 * @param {string} path
 * @param {object} body
 */
export async function call(method, path, body) {
  const giveUpAt = performance.now() + 30_000;
  for (;;) {
    try {
      return await callOnce(method, path, body);
    } catch (error) {
      if (!(error instanceof BrokerError && error.retryable) || performance.now() > giveUpAt) throw error;
    }
    await sleep(200 + 800 * Math.random());
  }
}
