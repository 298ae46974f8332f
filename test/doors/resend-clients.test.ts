import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { presentResendError } from "@/app/api/resend/errors";
import { FileLists } from "@/app/api/resend/file-lists";
import { PROBLEM_STATUS, Problem } from "@/lib/base/errors";
import { databaseBehindRelay } from "@/test/support/relay";
import { worldForTest } from "@/test/support/world";
import { ANN, addressesIn, BOB, CYD, relayedWorld, valuesOf } from "./support";

// Each request has the shape that its client's source writes.

const EMAIL = { from: "Shop <shop@example.com>", to: [ANN], subject: "Hi", text: "Hello" };
const INVITATION = "BEGIN:VCALENDAR\r\nMETHOD:REQUEST\r\nSUMMARY:Café\r\nEND:VCALENDAR\r\n";
const MEGABYTE = 1024 * 1024;

async function arrivalOf(world, email) {
  const { status, body } = await world.post("/api/resend/emails", email);
  expect(status, body.message).toBe(200);
  return (await world.arrivals())[0];
}

test("Laravel: empty maps as lists, the headers of its mail, a calendar as text and a file's name as its id", async () => {
  const world = await relayedWorld();
  const plain = { ...EMAIL, bcc: [], cc: [], headers: [], html: null, reply_to: [], tags: [], attachments: [] };
  expect(await arrivalOf(world, plain)).toMatchObject({ mailed: [ANN], subject: "Hi" });
  const mail = await arrivalOf(world, {
    ...plain,
    reply_to: [`"Lee, Bob" <${BOB}>`, CYD],
    html: '<img src="cid:März logo.png">',
    headers: { "X-Metadata-order_id": "7", "X-PM-Tag": "a", "Return-Path": `<${BOB}>`, References: "<a@x>\r\n <b@x>" },
    attachments: [
      { content_type: "text/calendar", content: INVITATION, filename: "invite.ics" },
      { content_type: "image/png", content: "YWJj", filename: "März logo.png", content_id: "März logo.png" },
    ],
  });
  expect([addressesIn(mail.replyTo), valuesOf(mail, "x-metadata-order_id")]).toEqual([[BOB, CYD], ["7"]]);
  expect(mail.references).toBe("<a@x> <b@x>");
  expect(mail.raw).not.toMatch(/X-PM-Tag|Return-Path/i);
  const [logo, calendar] = mail.attachments;
  expect(mail.html.trim()).toBe(`<img src="cid:${logo.contentId.slice(1, -1)}">`);
  expect(Buffer.from(calendar.content).toString().replace(/\r?\n/g, "\r\n")).toBe(INVITATION);

  const template = { id: "shipment-status", variables: [] };
  expect((await world.post("/api/resend/emails", { to: ANN, template })).body.message).toMatch(/trackingNumber|status/);
});

test("Rails, Python and Go: lists and numbers in headers, tags as a map, and files as bytes with no type", async () => {
  const world = await worldForTest({ fakes: { main: { type: "postmark" } } });
  const { body } = await world.post("/api/resend/emails", {
    ...EMAIL,
    html: '<img src="cid:logo">',
    headers: { References: ["<a@x>", "<b@x>"], "X-Priority": 1, Date: null },
    tags: { country: "br" },
    attachments: [
      { filename: "label.pdf", content: [37, 0, 255] },
      { filename: "logo.png", content: [1], inline_content_id: "logo" },
    ],
  });
  expect(await world.message(body.id), body.message).toMatchObject({ tags: { country: "br" } });
  await world.dispatch();
  expect(world.fake.mailbox[0]).toMatchObject({
    headers: { References: "<a@x> <b@x>", "X-Priority": "1" },
    attachments: [
      { contentType: "application/pdf", content: btoa("%\0\xff") },
      { contentType: "image/png", contentId: "logo" },
    ],
  });
});

test("Anymail: metadata in a header, and a type with its charset, reach SendGrid", async () => {
  const world = await worldForTest({ fakes: { main: { type: "sendgrid" } } });
  const headers = { "X-Metadata": JSON.stringify({ note: "x".repeat(1000) }), "X-Tags": '["a"]' };
  const attachments = [{ content: "YWJj", filename: "a.csv", content_type: 'text/csv; charset="utf-8"' }];
  await world.post("/api/resend/emails/batch", [{ ...EMAIL, headers, attachments }]);
  await world.dispatch();
  expect(world.fake.mailbox).toMatchObject([{ headers, attachments: [{ contentType: "text/csv" }] }]);
});

test("the limit is on a file's own size, however it is written", async () => {
  const world = await worldForTest();
  const file = randomBytes(10 * MEGABYTE + 1);
  const post = (content) =>
    world.post(
      "/api/resend/emails",
      JSON.stringify({ ...EMAIL, attachments: [{ filename: "a.pdf", content: 0 }] }).replace(":0}", `:${content}}`),
    );
  const fitting = file.subarray(0, 9.9 * MEGABYTE);
  expect((await post(`[${fitting.join(", ")}]`)).status).toBe(200);
  await world.dispatch();
  expect(world.fake.mailbox[0].attachments[0].content === fitting.toString("base64")).toBe(true);
  expect((await post(`"${fitting.toString("base64")}"`)).status).toBe(200);
  for (const content of [`[${"7,".repeat(file.length)}7]`, `"${file.toString("base64")}"`])
    expect((await post(content)).body).toMatchObject({ statusCode: 413, message: expect.stringContaining("10 MB") });
});

test("only a file's list becomes base64, wherever the chunks end", () => {
  const lookalikes = {
    text: '\\"attachments":[{"content":[1]}]',
    template: { variables: { attachments: [{ content: [1] }] } },
  };
  const emailWith = (...contents) => ({
    ...lookalikes,
    attachments: contents.map((content) => ({ content, filename: "]" })),
  });
  const written = Buffer.from(
    JSON.stringify([emailWith([0, 10, 255], [], { data: [97] }, [256], [1.5], [-1])], null, 1),
  );
  for (const size of [1, 2, 7, written.length]) {
    const lists = new FileLists();
    for (let at = 0; at < written.length; at += size) lists.write(written.subarray(at, at + size));
    expect(JSON.parse(lists.end())).toEqual([emailWith(btoa("\0\n\xff"), "", { data: "YQ==" }, false, false, false)]);
  }
});

test("every error has a name for which PHP's SDK throws, also while the database is away", async () => {
  const thrownFor =
    /^(application_error|internal_server_error|invalid_(api_key|attachment|idempotency_key|idempotent_request)|missing_(api_key|required_field)|not_found|rate_limit_exceeded|restricted_api_key|validation_error)$/;
  for (const code of Object.keys(PROBLEM_STATUS))
    expect(presentResendError(new Problem(code, "")).name).toMatch(thrownFor);
  const relay = await databaseBehindRelay();
  const world = await worldForTest({ env: { DATABASE_URL: relay.url } });
  await relay.cut();
  expect((await world.post("/api/resend/emails", EMAIL)).body).toMatchObject({
    statusCode: 503,
    name: "application_error",
  });
  await relay.mend();
});

test("mail that names no stream takes its key's", async () => {
  const world = await worldForTest();
  const { key } = (await world.post("/api-keys", { name: "Auth", scopes: ["send"], stream: "sign-in" })).body;
  const emails = [EMAIL, { ...EMAIL, tags: [{ name: "stream", value: "shipment" }] }];
  const { data } = (await world.post("/api/resend/emails/batch", emails, { authorization: `Bearer ${key}` })).body;
  const messages = await Promise.all(data.map(({ id }) => world.message(id)));
  expect(messages.map(({ stream }) => stream)).toEqual(["sign-in", "shipment"]);
});
