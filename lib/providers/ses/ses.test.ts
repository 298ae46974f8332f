import { generateKeyPairSync, sign } from "node:crypto";
import emulator from "aws-ses-v2-local";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { ANN, adapterForTest, FULL_MAIL, providerForTest } from "@/test/support/provider";
import { receiverForTest } from "@/test/support/receiver";
import { atOnce } from "../common/findings";
import { TOPIC_ARN } from "./fake-events";

const ACCOUNT = { type: "ses", region: "us-east-1", accessKeyId: "TESTKEY", secretAccessKey: "test-secret" };

test("aws-ses-v2-local takes a full mail and keeps it as it was meant", async () => {
  const server = await (emulator.default ?? emulator)({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => void server.close());
  const baseUrl = `http://127.0.0.1:${server.address().port}`;
  const reply = await adapterForTest({ ...ACCOUNT, baseUrl }).send(FULL_MAIL);
  expect(reply.outcome).toBe("accepted");
  const { from, to, replyTo, subject, html, text, attachments } = FULL_MAIL;
  expect((await (await fetch(`${baseUrl}/store`)).json()).emails).toMatchObject([
    {
      messageId: reply.providerMessageId,
      from,
      destination: { to: [to] },
      replyTo: [replyTo],
      subject,
      body: { html, text },
      attachments,
    },
  ]);
});

test("a name outside ASCII is encoded, and tracking is turned off", async () => {
  const { fake, send } = await providerForTest("ses");
  await send({ from: "Bücher <shop@example.com>" });
  expect(JSON.parse(fake.requests[0].bytes)).toMatchObject({
    FromEmailAddress: "=?UTF-8?B?QsO8Y2hlcg==?= <shop@example.com>",
    ConfigurationOverrides: { Tracking: { OpenTrackingEnabled: "DISABLED", ClickTrackingEnabled: "DISABLED" } },
  });
});

test("queued events come again until they are acknowledged", async () => {
  const { provider, send, clock, readFeed } = await providerForTest("ses");
  await send({ to: ANN });
  const { events } = await provider.readFeed({ checkpoint: null, since: 0 }, atOnce);
  expect(events.map(({ type }) => type)).toEqual(["accepted", "delivered"]);
  clock.advance(MINUTE);
  expect((await readFeed()).events).toEqual(events);
  clock.advance(MINUTE);
  expect((await readFeed()).events).toEqual([]);
});

test("a subscription is confirmed only for our topic, and nothing is fetched from another host", async () => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const [sns, other] = [await receiverForTest(), await receiverForTest()];
  sns.answer = other.answer = () => ({ status: 200, body: publicKey.export({ format: "pem", type: "spki" }) });
  const { provider } = adapterForTest({ ...ACCOUNT, baseUrl: sns.url, topicArn: TOPIC_ARN });
  const post = ({ SigningCertURL = `${sns.url}/key.pem`, ...changes }) => {
    // In the order in which SNS signs them.
    const fields = {
      Message: "You have chosen to subscribe.",
      MessageId: "1",
      SubscribeURL: `${sns.url}/?Action=ConfirmSubscription`,
      Timestamp: "2026-01-15T12:00:00.000Z",
      Token: "token",
      TopicArn: TOPIC_ARN,
      Type: "SubscriptionConfirmation",
      ...changes,
    };
    const Signature = sign("sha1", Buffer.from(`${Object.entries(fields).flat().join("\n")}\n`), privateKey);
    const envelope = { ...fields, SigningCertURL, SignatureVersion: "1", Signature: Signature.toString("base64") };
    return provider.readWebhook({ headers: new Headers(), body: Buffer.from(JSON.stringify(envelope)) });
  };
  expect(await post({ TopicArn: `${TOPIC_ARN}-of-another` })).toBeNull();
  expect(await post({ SigningCertURL: `${other.url}/key.pem` })).toBeNull();
  expect(await post({ SubscribeURL: other.url })).toBeNull();
  expect(await post({})).toEqual({ events: [] });
  expect(sns.requests.map(({ path }) => path)).toEqual(["/key.pem", "/?Action=ConfirmSubscription"]);
  expect(other.requests).toEqual([]);
});
