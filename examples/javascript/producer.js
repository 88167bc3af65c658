// Sends a job to check a link: at once, or with --database through the outbox.

import { DatabaseSync } from "node:sqlite";
import { parseArgs } from "node:util";
import { call, queue } from "./broker.js";

/** @typedef {{id: string, url: string}} Link */

/**
 * A typed job is the attribute vowq.kind, and its arguments as JSON in the body.
 * @param {Link} link
 */
function checkLinkJob({ id, url }) {
  return {
    key: `check_link:${id}`, // with the same key, a retry stores nothing twice
    attributes: { "vowq.kind": "check_link" },
    body: JSON.stringify({ url }),
  };
}

/**
 * When this returns, the job is on the broker's disk.
 * @param {Link} link
 */
async function send(link) {
  const { results } = await call("POST", "/batch", { messages: [checkLinkJob(link)] });
  console.log(results[0].id);
}

/**
 * The link and its job are stored together or not at all, even while the broker is down.
 * @param {string} database an SQLite file whose outbox `vowq relay` sends
 * @param {Link} link
 */
function saveAndSend(database, link) {
  const { body, ...options } = checkLinkJob(link);
  const db = new DatabaseSync(database, { timeout: 5000 }); // it waits while the relay writes
  try {
    db.exec("CREATE TABLE IF NOT EXISTS links (id TEXT PRIMARY KEY, url TEXT NOT NULL)");
    db.exec("BEGIN IMMEDIATE");
    const insert = db.prepare("INSERT INTO outbox (destination, options, body) VALUES (?, ?, ?)");
    insert.run(`queue/${queue}`, JSON.stringify(options), Buffer.from(body));
    db.prepare("INSERT INTO links (id, url) VALUES (?, ?)").run(link.id, link.url);
    db.exec("COMMIT");
  } finally {
    db.close(); // it rolls back what was not committed
  }
}

const { values, positionals } = parseArgs({ options: { database: { type: "string" } }, allowPositionals: true });
try {
  if (positionals.length !== 2) throw new Error("usage: node producer.js [--database FILE] ID URL");
  const [id, url] = positionals;
  if (values.database) saveAndSend(values.database, { id, url });
  else await send({ id, url });
} catch (error) {
  console.error(`could not send: ${error}`);
  process.exitCode = 1;
}
