import { createPublicKey, type KeyObject, verify } from "node:crypto";
import { z } from "zod";
import { SECOND } from "@/lib/base/clock";
import { parseJson } from "../common/json";
import { type Provider, ReadError } from "../provider";
import type { AwsTransport } from "./aws";
import { eventsInRecord } from "./records";

const envelope = z.object({
  Type: z.string(),
  MessageId: z.string(),
  TopicArn: z.string(),
  Message: z.string(),
  Timestamp: z.string(),
  Subject: z.string().nullish(),
  Token: z.string().optional(),
  SubscribeURL: z.url().optional(),
  SignatureVersion: z.enum(["1", "2"]),
  Signature: z.string(),
  SigningCertURL: z.url(),
});
type Envelope = z.output<typeof envelope>;

const NOTIFICATION = ["Message", "MessageId", "Subject", "Timestamp", "TopicArn", "Type"] as const;
const CONFIRMATION = ["Message", "MessageId", "SubscribeURL", "Timestamp", "Token", "TopicArn", "Type"] as const;

export function signedText(message: Partial<Envelope>): Buffer {
  const names = message.Type === "Notification" ? NOTIFICATION : CONFIRMATION;
  return Buffer.from(names.map((name) => (message[name] == null ? "" : `${name}\n${message[name]}\n`)).join(""));
}

const MOST_CERTIFICATES = 16;

/**
 * Any AWS customer's topic signs validly, so only our topic is heard. Certificates come only from SNS in that topic's
 * region, or from `baseUrl` where a stand-in plays the part of AWS.
 */
export function snsWebhook(transport: AwsTransport, topicArn: string, baseUrl?: string): Provider["readWebhook"] {
  const [, partition, , region] = topicArn.split(":");
  const sns = `https://sns.${region}.amazonaws.com${partition === "aws-cn" ? ".cn" : ""}`;
  const isTrusted = ({ origin }: URL): boolean => origin === sns || (!!baseUrl && origin === new URL(baseUrl).origin);
  const keys = new Map<string, KeyObject>();

  /** Null if SNS has no such thing. Other trouble throws, so that our answer makes SNS try again. */
  async function get({ origin, pathname, search }: URL): Promise<string | null> {
    const request = { method: "GET", path: pathname + search, timeoutMs: 5 * SECOND, maxBytes: 64 * 1024 } as const;
    const exchange = await transport.clientFor(origin).exchange(request);
    if (exchange.status === null || exchange.status >= 500) throw new ReadError("SNS could not be reached.");
    return exchange.status === 200 ? exchange.text : null;
  }

  async function keyAt(url: URL): Promise<KeyObject | null> {
    if (!isTrusted(url) || !/^\/[\w-]+\.pem$/.test(url.pathname + url.search)) return null;
    const known = keys.get(url.href);
    if (known) return known;
    const pem = await get(url);
    if (!pem?.startsWith("-----BEGIN")) return null;
    if (keys.size >= MOST_CERTIFICATES) keys.clear();
    const key = createPublicKey(pem);
    keys.set(url.href, key);
    return key;
  }

  return async ({ body }) => {
    const message = envelope.safeParse(parseJson(body.toString())).data;
    if (message?.TopicArn !== topicArn) return null;
    const key = await keyAt(new URL(message.SigningCertURL));
    const hash = message.SignatureVersion === "1" ? "sha1" : "sha256";
    if (!key || !verify(hash, signedText(message), key, Buffer.from(message.Signature, "base64"))) return null;
    if (message.Type === "SubscriptionConfirmation" && message.SubscribeURL) {
      const url = new URL(message.SubscribeURL);
      if (!isTrusted(url)) return null;
      if ((await get(url)) === null) throw new ReadError("SNS refused to confirm the subscription.");
    }
    return { events: message.Type === "Notification" ? eventsInRecord(message.Message) : [] };
  };
}
