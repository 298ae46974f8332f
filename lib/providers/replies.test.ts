import { describe, expect, test } from "vitest";
import { ANN, providerForTest } from "@/test/support/provider";

const infrai = (code) => ({ ok: false, data: null, error: { code }, metadata: { request_id: "req-1" } });
const sendgrid = (message, field = null) => ({ errors: [{ message, field }] });
const postmark = (ErrorCode, Message = "") => ({ ErrorCode, Message });
const resend = (name, message = "") => ({ name, message });
const ses = (name) => ({ "x-amzn-errortype": name, "x-amzn-requestid": "req-1" });

const SENDER = { outcome: "account", scope: "sender" };
const unverified = (identities) => ({
  message: `Email address is not verified. The following identities failed the check in region EU-WEST-1: ${identities}`,
});

// Replies that the providers document and the fakes do not give by themselves: status, body, reading, headers.
// An address that a provider cannot parse is `invalid_request`, because a refusal of syntax never suppresses.
const REPLIES = {
  infrai: [
    [200, { ok: true, data: { email_id: "em_1" } }, { outcome: "accepted", providerMessageId: "em_1" }],
    [200, { ok: true, data: {} }, "unknown"],
    [403, infrai("KEY_REVOKED"), { outcome: "auth", requestId: "req-1" }],
    [403, infrai("MODULE_NOT_AVAILABLE_IN_REGION"), "account"],
    [409, infrai("IDEMPOTENCY_CONFLICT"), { outcome: "invalid_request", keyConflict: true }],
    [422, infrai("INVALID_RECIPIENT"), "invalid_request"],
    [429, infrai("VENDOR_QUOTA_EXCEEDED"), "throttled"],
    [503, infrai("MAINTENANCE"), { outcome: "unavailable", waitMs: 120_000 }, { "retry-after": "120" }],
    [503, infrai("VENDOR_TIMEOUT"), "unknown"],
  ],
  ses: [
    [400, { message: "Rate exceeded" }, { outcome: "throttled", requestId: "req-1" }, ses("ThrottlingException")],
    [400, { message: "Daily message quota exceeded." }, "account", ses("Throttling")],
    [400, { message: "Email address is not verified." }, SENDER, ses("MessageRejected")],
    [400, unverified(`Shop <no-reply@example.com>, ${ANN}`), SENDER, ses("MessageRejected")],
    [400, unverified(ANN), { outcome: "account", scope: "message" }, ses("MessageRejected")],
    [400, {}, SENDER, ses("MailFromDomainNotVerifiedException")],
    [
      403,
      { message: "not authorized on resource arn:aws:ses:eu-west-1:1:identity/example.com" },
      { outcome: "auth", scope: "sender" },
      ses("AccessDeniedException"),
    ],
    [400, { message: "Illegal content" }, "invalid_request", ses("MessageRejected")],
    [400, {}, "account", ses("SendingPausedException:http://internal.example/")],
    [400, {}, "account", ses("LimitExceededException")],
    [403, {}, "auth", ses("InvalidSignatureException")],
    [404, {}, "account", ses("NotFoundException")],
  ],
  sendgrid: [
    [202, "", { outcome: "accepted", providerMessageId: null }],
    [400, sendgrid("Does not contain a valid address.", "personalizations.0.to.0.email"), "invalid_request"],
    [403, sendgrid("The from address does not match a verified Sender Identity."), SENDER],
    [403, sendgrid("access forbidden"), "auth"],
    [413, "", "invalid_request"],
  ],
  mailgun: [
    [200, { id: "<1@mg>" }, { providerMessageId: "1@mg", requestId: "req-1" }, { "x-mailgun-request-id": "req-1" }],
    [400, { message: "to parameter is not a valid address" }, "invalid_request"],
    [400, { message: "Sandbox subdomains are for test purposes only" }, "account"],
    [200, "Mailgun Magnificent API", "account"],
    [200, { message: "Mailgun Magnificent API" }, "account"],
    [402, {}, "account"],
    [403, { message: "Forbidden" }, "auth"],
    [404, { message: "Domain not found" }, "account"],
    [429, {}, { waitMs: 30_000 }, { "x-ratelimit-reset": String(Date.UTC(2026, 0, 15, 12, 0, 30)) }],
    [429, {}, { waitMs: 30_000 }, { "x-ratelimit-reset": String(Date.UTC(2026, 0, 15, 12, 0, 30) / 1000) }],
  ],
  postmark: [
    [
      200,
      { MessageID: "m-1", Message: "Message accepted, but delivery may be delayed." },
      { outcome: "accepted", providerMessageId: "m-1" },
    ],
    [200, { ErrorCode: 0, MessageID: "m-\ud83d1" }, { outcome: "accepted", providerMessageId: "m-1" }],
    [422, postmark(401, "Sender signature not confirmed"), SENDER],
    [200, postmark(406), "provider_suppressed"],
    [403, "<html>Forbidden</html>", "account"],
    [422, postmark(300, "Invalid 'To' address"), "invalid_request"],
    [422, postmark(403), "invalid_request"],
    [422, postmark(412), "account"],
    [422, postmark(1235), "account"],
    [422, postmark(1480), "auth"],
  ],
  resend: [
    [400, resend("validation_error", "API key is invalid"), "auth"],
    [401, resend("restricted_api_key"), "auth"],
    [403, resend("suspended_api_key"), "account"],
    [403, resend("validation_error", "The domain is not verified."), SENDER],
    [403, resend("validation_error", "You can only send testing emails to your own email address"), SENDER],
    [409, resend("invalid_idempotent_request"), { outcome: "invalid_request", keyConflict: true }],
    [409, resend("concurrent_idempotent_requests"), "unknown"],
    [422, resend("validation_error", "Invalid `to` field."), "invalid_request"],
    [429, resend("monthly_quota_exceeded"), "account"],
    [429, resend("rate_limit_exceeded"), { outcome: "throttled", waitMs: 2000 }, { "ratelimit-reset": "2" }],
  ],
  smtp: [
    [421, "4.7.0 Too many connections", "throttled"],
    [452, "4.2.2 Mailbox full", "deferred"],
    [454, "Throttling failure: Daily message quota exceeded", "account"],
    [550, "The from address does not match a verified Sender Identity", SENDER],
    [554, "Access denied: User is not authorized", "auth"],
    [554, "5.7.1 Rejected as spam", "refused"],
    [554, "Your account is on probation and will be enabled in 90 seconds", { outcome: "throttled", waitMs: 90_000 }],
  ],
};

describe.each(Object.entries(REPLIES))("%s", (type, replies) => {
  test.for(replies)("reads %i %j as %j", async ([status, body, reading, headers]) => {
    const { fake, send } = await providerForTest(type);
    fake.script(ANN, [{ kind: "raw", status, headers, body: typeof body === "string" ? body : JSON.stringify(body) }]);
    expect(await send()).toMatchObject(typeof reading === "string" ? { outcome: reading } : reading);
  });
});

test.each([
  ["partially_verified", "verified", []],
  ["partially_failed", "failed", ["sender"]],
  ["pending", "pending", ["sender"]],
])("a Resend domain that is %s, with its DKIM record %s, has the problems %j", async (status, dkim, problems) => {
  const { fake, provider } = await providerForTest("resend");
  const domain = { id: "1", name: "example.com", status };
  const records = [
    { record: "DKIM", status: dkim },
    { record: "Receiving", status: "pending" },
  ];
  fake.respondToReads(({ path }) => ({ status: 200, body: path.includes("/1") ? { records } : { data: [domain] } }));
  const findings = await provider.diagnose("no-reply@example.com");
  expect(findings.filter(({ level }) => level === "problem").map(({ check }) => check)).toEqual(problems);
});
