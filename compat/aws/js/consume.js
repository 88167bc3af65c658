// Sends with the AWS SDK for JavaScript and works the queue with sqs-consumer.
import assert from "node:assert/strict";
import { once } from "node:events";
import {
  CreateQueueCommand,
  GetQueueAttributesCommand,
  GetQueueUrlCommand,
  QueueDoesNotExist,
  SendMessageBatchCommand,
  SQSClient,
} from "@aws-sdk/client-sqs";
import { Consumer } from "sqs-consumer";

const sqs = new SQSClient({});
await assert.rejects(sqs.send(new GetQueueUrlCommand({ QueueName: "jobs" })), QueueDoesNotExist);
const { QueueUrl } = await sqs.send(
  new CreateQueueCommand({ QueueName: "jobs", Attributes: { VisibilityTimeout: "3600" } }),
);
assert.ok(QueueUrl);

const bodies = Array.from({ length: 10 }, (_, i) => `${i} <"é😀">\r\n`);
const Entries = bodies.map((MessageBody, i) => ({ Id: `${i}`, MessageBody }));
await sqs.send(new SendMessageBatchCommand({ QueueUrl, Entries }));

/** @type {Map<string | undefined, string | undefined>} */
const attempts = new Map();
const consumer = Consumer.create({
  sqs,
  queueUrl: QueueUrl,
  batchSize: 4,
  messageSystemAttributeNames: ["ApproximateReceiveCount"],
  terminateVisibilityTimeout: true,
  async handleMessage(message) {
    const count = message.Attributes?.ApproximateReceiveCount;
    if (message.Body === bodies[0] && count === "1") {
      throw new Error("the first try fails, so the consumer releases the message");
    }
    attempts.set(message.Body, count);
    return message;
  },
});
let deleted = 0;
consumer.on("message_processed", () => {
  if (++deleted === bodies.length) {
    consumer.stop({ abort: true });
  }
});
consumer.start();
await once(consumer, "stopped");

assert.deepEqual(attempts, new Map(bodies.map((body, i) => [body, i === 0 ? "2" : "1"])));
const { Attributes } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ["All"] }));
assert.equal(Attributes?.ApproximateNumberOfMessages, "0");
assert.equal(Attributes?.ApproximateNumberOfMessagesNotVisible, "0");
