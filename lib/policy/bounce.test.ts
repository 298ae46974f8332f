import fc from "fast-check";
import { expect, test } from "vitest";
import { hasSharedData, readSharedLines } from "@/test/support/shared-data";
import { readBounce } from "./bounce";

// The two lists are model-written, in the wording of common servers, and model-labelled.
const GONE = [
  "550 5.1.1 <ann@example.com>: Recipient address rejected: User unknown in relay recipient table",
  "550-5.1.1 The email account that you tried to reach does not exist. Please try\n550-5.1.1 double-checking",
  "550 5.1.10 RESOLVER.ADR.RecipientNotFound; Recipient not found by SMTP address lookup",
  "554 delivery error: dd This user doesn't have a example.com account (ann@example.com) [0]",
  "552 1 Requested mail action aborted, mailbox not found",
  "550 5.4.1 Recipient address rejected: Access denied. AS(201806281)",
  "550 5.5.0 Requested action not taken: mailbox unavailable (S2017062302).",
  "host spamfilter.example.com[192.0.2.4] said: 550 No Such User Here",
  "550 <spam.abuse@example.com> is not a valid mailbox",
  "553 5.1.3 No such user",
  "550 Empfänger unbekannt",
  "556 5.1.10 Recipient address has null MX",
  "Sorry, I couldn't find any host named example.invalid.",
  "all relevant MX records point to non-existent hosts",
  "DNS type 'mx' lookup of example.invalid responded with code NXDOMAIN",
  "Your message couldn't be delivered. ann wasn't found at example.com. How to Fix It: check the sender's rules",
  "550 5.1.1 User unknown 554 5.5.1 Error: no valid recipients 421 4.7.0 Error: too many errors",
];

const NOT_THE_ADDRESS = [
  "450 4.1.1 <ann@example.com>: Recipient address rejected: User unknown",
  "550 5.7.1 User unknown",
  "550 5.1.1 Mailbox is full",
  "550 5.1.1 This account is disabled",
  "550 5.2.1 The email account that you tried to reach is inactive",
  "550 5.1.1 Remote host said: 452 4.2.2 Over the limit",
  "553 5.1.8 <a@example.com>: Domain not found",
  "550 Sender verify failed: no such user",
  "550 Unknown user (in reply to MAIL FROM command)",
  "501 5.1.3 Invalid address",
  "553 5.1.3 The recipient address is not a valid RFC 5321 address",
  "501 Invalid recipient",
  "550 Requested action not taken: mailbox unavailable",
  "550 5.4.1 Relay access denied",
  "550 5.1.0 Address rejected",
  "5.1.0 - Unknown address error 554-'Transaction failed'",
  "554 Service unavailable; client host [10.5.1.1] blocked",
  "554 Transaction failed at [192.5.1.1]",
  "550 5.3.0 pipe to |/usr/bin/deliver: user not found",
  "Name service error for name=example.com type=MX: Host not found, try again",
];

test.each(GONE)("suppresses on %s", (diagnostic) => expect(readBounce({ diagnostic })).toBe("invalid_recipient"));

test.each(NOT_THE_ADDRESS)("does not suppress on %s", (diagnostic) =>
  expect(readBounce({ diagnostic })).toBe("refused"),
);

test.each([null, "", "Bounced", "The message could not be delivered."])("%j is a bare bounce", (diagnostic) =>
  expect(readBounce({ diagnostic })).toBeNull(),
);

test("no wording suppresses under a temporary or a policy code", () => {
  const part = fc.nat(999);
  const codes = fc.oneof(
    fc.record({ smtp: fc.integer({ min: 400, max: 459 }) }),
    fc.record({ status: fc.tuple(part, part).map(([subject, detail]) => `4.${subject}.${detail}`) }),
    fc.record({ status: part.map((detail) => `5.7.${detail}`) }),
  );
  const holds = (code, diagnostic) => readBounce({ ...code, diagnostic }) === "refused";
  fc.assert(fc.property(codes, fc.constantFrom(...GONE), holds), { seed: 1, numRuns: 500 });
});

test.skipIf(!hasSharedData)("of Sisimai's bounces, 90% of the hard ones suppress and at most 2% of the others", () => {
  const all = readSharedLines("bounces.jsonl");
  const share = (name, belongs) => {
    const lines = all.filter(belongs);
    const suppressed = lines.filter((line) => readBounce(line) === "invalid_recipient").length;
    console.info(`${name}: ${suppressed} of ${lines.length} suppress`);
    return suppressed / lines.length;
  };
  expect(share("hard", (line) => line.hardbounce)).toBeGreaterThanOrEqual(0.9);
  expect(share("others", (line) => !line.hardbounce && line.reason !== "filtered")).toBeLessThanOrEqual(0.02);
  share("filtered, which is not scored", (line) => line.reason === "filtered");
});
