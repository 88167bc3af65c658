// Publishes with nsqjs in each of its three ways, finds the broker through its
// lookup API, and prints each message as "BODY ATTEMPTS" when it is finished.
//
// Usage: node roundtrip.js TCP_ADDRESS HTTP_ADDRESS TOPIC OPTIONS_AS_JSON
import { once } from "node:events";
import { promisify } from "node:util";
import nsq from "nsqjs";

const [tcp, http, topic, json] = process.argv.slice(2);
const [host, port] = tcp.split(":");
const options = JSON.parse(json);

const writer = new nsq.Writer(host, Number(port), options);
writer.connect();
await once(writer, "ready");
/** @param {(done: (error?: Error) => void) => void} publish */
const answered = (publish) => promisify(publish)();
await answered((done) => writer.publish(topic, "one", done));
await answered((done) => writer.publish(topic, ["requeued", "touched"], done));
await answered((done) => writer.deferPublish(topic, ["deferred"], 100, done));
writer.close();

let left = 4;
const reader = new nsq.Reader(topic, "js", { ...options, lookupdHTTPAddresses: http, maxInFlight: 4 });
reader.on("error", (error) => {
  throw error;
});
reader.on("message", (message) => {
  const body = message.body.toString();
  if (body === "requeued" && message.attempts === 1) {
    message.requeue(1, false);
    return;
  }
  if (body === "touched") {
    message.touch();
  }
  message.finish();
  console.log(body, message.attempts);
  if (--left === 0) {
    // The test ends this program once the broker has seen every FIN.
    console.log("done");
  }
});
reader.connect();
