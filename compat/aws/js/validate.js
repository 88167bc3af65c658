// Checks envelopes with AWS's own validator. Its arguments are the broker's host, and then the envelopes.
import assert from "node:assert/strict";
import { promisify } from "node:util";
import MessageValidator from "sns-validator";

const [host, ...envelopes] = process.argv.slice(2);
const ours = new MessageValidator(new RegExp(`^${host.replaceAll(".", "\\.")}$`));
const validate = promisify(ours.validate.bind(ours));
const onlyAWS = new MessageValidator();

assert.ok(envelopes.length > 0);
await Promise.all(
  envelopes.map(async (envelope) => {
    await validate(envelope);
    await assert.rejects(validate({ ...JSON.parse(envelope), Message: "forged" }), /signature is invalid/);
    await assert.rejects(promisify(onlyAWS.validate.bind(onlyAWS))(envelope), /invalid domain/);
  }),
);
