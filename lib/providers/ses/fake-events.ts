import { createHash, generateKeyPairSync, type KeyPairKeyObjectResult, sign } from "node:crypto";
import { Hono } from "hono";
import { iso, SECOND } from "@/lib/base/clock";
import { TAG_NAME } from "../common/events";
import type { Account, FakeEvent, FakeEventKind } from "../fake/account";
import { codesOf, pushed, type Wire } from "../fake/wire";
import { signedText } from "./webhook";

export const TOPIC_ARN = "arn:aws:sns:us-east-1:000000000000:ses-events";
const VISIBILITY_TIMEOUT_MS = 30 * SECOND;

function recordOf({ kind, mail, recipient, at, diagnostic }: FakeEvent): object {
  const timestamp = iso(at);
  const recipients = [
    {
      emailAddress: recipient,
      status: codesOf(diagnostic).status,
      diagnosticCode: diagnostic ? `smtp; ${diagnostic}` : undefined,
    },
  ];
  const bounce = (bounceType: string, bounceSubType: string): object => ({
    eventType: "Bounce",
    bounce: { timestamp, bounceType, bounceSubType, bouncedRecipients: recipients },
  });
  const records: Record<FakeEventKind, object> = {
    accepted: { eventType: "Send", send: {} },
    delivered: { eventType: "Delivery", delivery: { timestamp, recipients: [recipient], smtpResponse: diagnostic } },
    deferred: { eventType: "DeliveryDelay", deliveryDelay: { timestamp, delayedRecipients: recipients } },
    bounced: bounce("Permanent", "General"),
    soft_bounced: bounce("Transient", diagnostic ? "MailboxFull" : "General"),
    dropped: bounce("Permanent", "OnAccountSuppressionList"),
    complained: {
      eventType: "Complaint",
      complaint: { timestamp, complainedRecipients: [{ emailAddress: recipient }] },
    },
    novel: { eventType: "Pondered" },
  };
  return { ...records[kind], mail: { timestamp: iso(mail.at), messageId: mail.id, tags: { [TAG_NAME]: [mail.tag] } } };
}

const envelopeOf = (event: FakeEvent): Record<"Type" | "MessageId" | "TopicArn" | "Message" | "Timestamp", string> => ({
  Type: "Notification",
  MessageId: `sns-${event.serial}`,
  TopicArn: TOPIC_ARN,
  Message: JSON.stringify(recordOf(event)),
  Timestamp: iso(event.visibleAt),
});

/** The SNS topic, and an SQS queue that is subscribed to it. */
export function fakeTopic(account: Account, url: string): { routes: Hono; webhook: Wire["webhook"] } {
  const hiddenUntil = new Map<string, number>();
  let pair: KeyPairKeyObjectResult | undefined;
  const keys = (): KeyPairKeyObjectResult => {
    pair ??= generateKeyPairSync("rsa", { modulusLength: 2048 });
    return pair;
  };

  function receive(most: number): object[] {
    const now = account.clock.now();
    const due = account.events().filter(({ serial }) => (hiddenUntil.get(String(serial)) ?? 0) <= now);
    return due.slice(0, most).map((event) => {
      const [ReceiptHandle, Body] = [String(event.serial), JSON.stringify(envelopeOf(event))];
      hiddenUntil.set(ReceiptHandle, now + VISIBILITY_TIMEOUT_MS);
      return { MessageId: ReceiptHandle, ReceiptHandle, Body, MD5OfBody: createHash("md5").update(Body).digest("hex") };
    });
  }

  type Input = { MaxNumberOfMessages?: number; Entries?: { Id: string; ReceiptHandle: string }[] };
  const routes = new Hono()
    // Node cannot issue a certificate, so this is only the public key that one would hold.
    .get("/certificate.pem", (c) => c.text(keys().publicKey.export({ format: "pem", type: "spki" }).toString()))
    .post("/", async (c) => {
      const { MaxNumberOfMessages = 1, Entries = [] } = await c.req.json<Input>();
      if (c.req.header("x-amz-target") === "AmazonSQS.ReceiveMessage") {
        return c.json({ Messages: receive(Math.min(MaxNumberOfMessages, 10)) });
      }
      for (const { ReceiptHandle } of Entries) hiddenUntil.set(ReceiptHandle, Number.POSITIVE_INFINITY);
      return c.json({ Successful: Entries.map(({ Id }) => ({ Id })), Failed: [] });
    });

  return {
    routes,
    webhook(event, edit) {
      const envelope = { ...envelopeOf(event), Message: JSON.stringify(edit(recordOf(event))) };
      const Signature = sign("sha256", signedText(envelope), keys().privateKey).toString("base64");
      const signed = { ...envelope, SignatureVersion: "2", Signature, SigningCertURL: `${url}/certificate.pem` };
      return pushed(JSON.stringify(signed), { "content-type": "text/plain" });
    },
  };
}
