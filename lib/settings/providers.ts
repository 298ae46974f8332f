import { createPublicKey } from "node:crypto";
import { z } from "zod";
import { amount, count, flag, httpUrl, section } from "./fields";
import { checkRelay, smtpFields } from "./smtp";

const pacing = {
  ratePerSecond: amount.optional(),
  concurrency: count.default(64),
  batch: count.refine((size) => size === 1, "must be 1: only Resend gains from batches").default(1),
};
const RESEND_BATCH = 100;
const withKeys = { ...pacing, deduplicates: flag.optional() };
const withoutKeys = {
  ...pacing,
  deduplicates: flag
    .refine(
      (claimed) => !claimed,
      "cannot be true: this provider takes no idempotency key, so a repeat is another mail",
    )
    .optional(),
};

const word = z.string().min(1, "must not be empty");
// A key read from a file often ends in a line break, which no header can carry.
const credential = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, "must be one word of visible ASCII characters");

const ellipticKey = credential.refine((key) => {
  try {
    return createPublicKey({ key: Buffer.from(key, "base64"), format: "der", type: "spki" }).asymmetricKeyType === "ec";
  } catch {
    return false;
  }
}, "must be the verification key of SendGrid's signed event webhook, in base64");

const ses = section({
  type: z.literal("ses"),
  ...withoutKeys,
  region: z.string().regex(/^[a-z]+(-[a-z]+)+-\d+$/, "must be an AWS region such as eu-west-1"),
  baseUrl: httpUrl.optional(),
  accessKeyId: credential.optional(),
  secretAccessKey: credential.optional(),
  sessionToken: credential.optional(),
  configurationSet: word.optional(),
  queueUrl: httpUrl.optional(),
  topicArn: z
    .string()
    .regex(/^arn:aws[\w-]*:sns:[\w-]+:\d+:[\w.-]+$/, "must be the ARN of an SNS topic")
    .optional(),
}).refine(({ accessKeyId, secretAccessKey }) => !accessKeyId === !secretAccessKey, {
  path: ["secretAccessKey"],
  error: "and accessKeyId go together. Give both, or neither to use the AWS credential chain",
});

export const providerSettings = z.discriminatedUnion("type", [
  section({
    type: z.literal("infrai"),
    ...withKeys,
    apiKey: credential,
    baseUrl: httpUrl.default("https://api.infrai.cc"),
    textField: z.enum(["text", "body"]).default("text"),
  }),
  ses,
  section({
    type: z.literal("sendgrid"),
    ...withoutKeys,
    apiKey: credential,
    baseUrl: httpUrl.default("https://api.sendgrid.com"),
    webhookPublicKey: ellipticKey.optional(),
  }),
  section({
    type: z.literal("mailgun"),
    ...withoutKeys,
    apiKey: credential,
    domain: z.hostname("must be the sending domain, such as mg.example.com"),
    baseUrl: httpUrl.default("https://api.mailgun.net"),
    webhookSecret: credential.optional(),
  }),
  section({
    type: z.literal("postmark"),
    ...withoutKeys,
    apiKey: credential,
    baseUrl: httpUrl.default("https://api.postmarkapp.com"),
    messageStream: word.default("outbound"),
    webhookSecret: credential.min(16, "must be 16 characters or more").optional(),
  }),
  section({
    type: z.literal("resend"),
    ...withKeys,
    apiKey: credential,
    baseUrl: httpUrl.default("https://api.resend.com"),
    batch: count
      .refine((size) => size <= RESEND_BATCH, `must be at most ${RESEND_BATCH}, which is Resend's limit`)
      .default(RESEND_BATCH),
    webhookSecret: credential
      .regex(/^whsec_[A-Za-z0-9+/]+=*$/, "must be whsec_ and base64, as Resend shows it")
      .optional(),
  }),
  section({ type: z.literal("smtp"), ...withoutKeys, ...smtpFields }).superRefine(checkRelay),
  section({ type: z.literal("sandbox"), ...withKeys, baseUrl: httpUrl.optional() }),
]);

export type ProviderSettings = z.output<typeof providerSettings>;
export type ProviderType = ProviderSettings["type"];
export type SettingsOf<Type extends ProviderType> = Extract<ProviderSettings, { type: Type }>;
export type RawProviderSettings = z.input<typeof providerSettings>;

export const REAL_PROVIDER_TYPES = ["infrai", "ses", "sendgrid", "mailgun", "postmark", "resend", "smtp"] as const;
export type RealProviderType = (typeof REAL_PROVIDER_TYPES)[number];
