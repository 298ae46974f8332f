import { expect, test } from "vitest";
import { readRefusal } from "./refusal";

test.each([
  ["552 5.2.2 The email account that you tried to reach is over quota", "mailbox is full", "recipient"],
  ["554 5.2.2 STOREDRV.Deliver.Exception", "mailbox is full", "recipient"],
  ["550 5.2.1 The email account that you tried to reach is disabled", "disabled", "recipient"],
  ["550 5.7.26 Unauthenticated email is not accepted due to the domain's DMARC policy", "DMARC", "us"],
  ["554 5.7.1 Service unavailable; Client host [192.0.2.1] blocked using zen.spamhaus.org", "does not trust", "us"],
  ["552 5.3.4 Message size exceeds fixed limit", "larger", "us"],
  ["550 5.7.1 Message rejected as spam", "spam", "us"],
  ["550 5.7.1 <full.spam@quota.example>: Delivery not authorized", "a rule", "their_admin"],
  ["550 Rejected", "did not make clear", "unknown"],
  [null, "did not make clear", "unknown"],
])("names the cause of %j, and who can mend it", (diagnostic, because, mender) => {
  expect(readRefusal(diagnostic)).toMatchObject({ because: expect.stringContaining(because), mender });
});
