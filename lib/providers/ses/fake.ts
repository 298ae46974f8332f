import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { decodeWords } from "postal-mime";
import { z } from "zod";
import { TAG_NAME } from "../common/events";
import type { Account, FakeSuppression } from "../fake/account";
import type { Refusal, Submission } from "../fake/send-handler";
import { addressing, headersFrom, pageAfter, unixSeconds, type WireFactory } from "../fake/wire";
import { fakeTopic, TOPIC_ARN } from "./fake-events";

const ACCESS_KEY_ID = "FAKEACCESSKEY";

const data = z.object({ Data: z.string() }).transform(({ Data }) => Data);
const pairs = z
  .array(z.object({ Name: z.string(), Value: z.string() }))
  .default([])
  .transform((all) => all.map(({ Name, Value }): [string, string] => [Name, Value]));
const file = z.object({
  FileName: z.string(),
  RawContent: z.string(),
  ContentType: z.string().min(1).max(78).optional(),
  ContentDisposition: z.string().optional(),
  ContentId: z.string().max(78).optional(),
});
const list = z
  .array(
    z
      .string()
      .regex(/^[ -~]+$/)
      .transform((one) => decodeWords(one)),
  )
  .optional();
const send = z.object({
  FromEmailAddress: z.string().regex(/^[ -~]+$/),
  Destination: z.object({ ToAddresses: list, CcAddresses: list, BccAddresses: list }),
  ReplyToAddresses: list,
  EmailTags: pairs,
  Content: z.object({
    Simple: z.object({
      Subject: data,
      Body: z.object({ Text: data.optional(), Html: data.optional() }),
      Headers: pairs,
      Attachments: z.array(file).default([]),
    }),
  }),
});

function readSend(body: Buffer): Submission {
  const sent = send.parse(JSON.parse(body.toString()));
  const { Subject, Body, Headers, Attachments } = sent.Content.Simple;
  const { ToAddresses: to, CcAddresses: cc, BccAddresses: bcc } = sent.Destination;
  const { [TAG_NAME]: tag = null, ...tags } = Object.fromEntries(sent.EmailTags);
  const mail = {
    from: sent.FromEmailAddress,
    ...addressing({ to, cc, bcc }),
    tags,
    replyTo: sent.ReplyToAddresses?.join(", "),
    subject: Subject,
    html: Body.Html,
    text: Body.Text,
    headers: headersFrom(Headers),
    attachments: Attachments.map((one) => ({
      filename: one.FileName,
      content: one.RawContent,
      contentType: one.ContentType,
      contentId: one.ContentDisposition === "INLINE" ? one.ContentId : undefined,
    })),
  };
  return { mail, key: null, tag };
}

const ERRORS: Partial<Record<Refusal, [status: number, name: string, message: string]>> = {
  throttle: [429, "TooManyRequestsException", "Maximum sending rate exceeded."],
  unavailable: [503, "ServiceUnavailable", "The service is unavailable."],
  error: [500, "InternalFailure", "An internal error occurred."],
  auth: [403, "UnrecognizedClientException", "The security token included in the request is invalid."],
  unverified_sender: [400, "MessageRejected", "Email address is not verified."],
  account: [429, "TooManyRequestsException", "Daily message quota exceeded."],
};

const showSuppression = ({ address, reason, at }: FakeSuppression): object => ({
  EmailAddress: address,
  Reason: reason === "complaint" ? "COMPLAINT" : "BOUNCE",
  LastUpdateTime: unixSeconds(at),
});

function routesOf({ suppressions, perSecond }: Account): Hono {
  return new Hono()
    .get("/v2/email/account", (c) =>
      c.json({
        SendingEnabled: true,
        ProductionAccessEnabled: true,
        SendQuota: perSecond && { MaxSendRate: perSecond },
        EnforcementStatus: "HEALTHY",
      }),
    )
    .get("/v2/email/suppression/addresses", (c) => {
      const { NextToken, PageSize = "1000" } = c.req.query();
      const { items, next } = pageAfter(suppressions.list(), ({ address }) => address, NextToken, Number(PageSize));
      return c.json({ SuppressedDestinationSummaries: items.map(showSuppression), NextToken: next ?? undefined });
    })
    .on(["GET", "DELETE"], "/v2/email/suppression/addresses/:address", (c) => {
      const address = c.req.param("address");
      const entry = suppressions.get(address);
      if (entry?.address !== address)
        return c.json({ message: "Not listed." }, 404, { "x-amzn-errortype": "NotFoundException" });
      if (c.req.method === "DELETE") suppressions.delete(address);
      return c.json({ SuppressedDestination: showSuppression(entry) });
    });
}

export const sesWire: WireFactory = (account, url) => {
  const topic = fakeTopic(account, url);
  return {
    deduplicationWindowMs: null,
    refusesAtOnce: [],
    newId: () => `0100${randomUUID()}-000000`,
    settings: {
      type: "ses",
      region: "us-east-1",
      baseUrl: url,
      accessKeyId: ACCESS_KEY_ID,
      secretAccessKey: "fake-secret-access-key",
      configurationSet: "sendledger",
      queueUrl: `${url}/000000000000/ses-events`,
      topicArn: TOPIC_ARN,
    },
    statesWaits: false,
    limitsAddresses: true,
    sendPath: "/v2/email/outbound-emails",
    isAuthorized: ({ authorization = "" }, path) =>
      path.endsWith(".pem") || authorization.startsWith(`AWS4-HMAC-SHA256 Credential=${ACCESS_KEY_ID}/`),
    readSend,
    accepted: ({ id }) => ({ status: 200, body: { MessageId: id }, headers: { "x-amzn-requestid": randomUUID() } }),
    refused(why, { echo }) {
      const [status, name, message] = ERRORS[why] ?? [400, "BadRequestException", "The request is not valid."];
      const headers = { "x-amzn-errortype": name, "x-amzn-requestid": randomUUID() };
      return { status, body: { message: message + echo }, headers };
    },
    routes: routesOf(account).route("/", topic.routes),
    webhook: topic.webhook,
  };
};
