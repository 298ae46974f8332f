import { expect, test } from "vitest";
import { fullPath } from "@/app/api/_http/definition";
import { DAY, MINUTE } from "@/lib/base/clock";
import { getMessageDetail } from "@/lib/intake/messages/get";
import { convertSealed } from "@/lib/ledger/convert";
import { enforceRetention } from "@/lib/ledger/removal/retention";
import { runEveryPass } from "@/lib/runtime/passes";
import { readEnvironment } from "@/lib/settings/environment";
import { resolveSettings } from "@/lib/settings/settings";
import { routes } from "@/test/support/api";
import { asApp } from "@/test/support/apps";
import { auditTrail, keyWith, signedInAs } from "@/test/support/people";
import { receiverForTest } from "@/test/support/receiver";
import { worldForTest } from "@/test/support/world";
import { framedHtml } from "./mail-html";
import { readMessageHtml } from "./preview";

const STREAMS = { shipment: { readable: true }, offers: { readable: true, unsubscribe: true }, resets: null };
const SUBJECT = "Parcel 1Z999 goes to 12 Main Street";
const file = (filename, text, more = {}) => ({ filename, content: btoa(text), ...more });
const PARCEL = {
  subject: SUBJECT,
  html: '<style>p { color: red }</style><p>Code xKqmBvTr</p><img src="cid:logo"><a href="https://shop.example/t/1Z999">Track</a>',
  text: "Track 1Z999 at https://shop.example/t/1Z999",
  attachments: [file("Rechnung März.pdf", "%PDF-1"), file("logo.png", "PNG", { contentId: "logo" })],
};

const readingWorld = (settings = {}) =>
  worldForTest({ fakes: { main: { type: "sandbox" } }, settings: { streams: STREAMS, ...settings } });

test("readable mail is given as it was sent, with its files, and only its headers are masked", async () => {
  const world = await readingWorld();
  const { call } = await signedInAs(world, "viewer");
  const { id, copies } = await world.send("Ann Lee <ann@example.com>", {
    ...PARCEL,
    cc: '"bob@example.com" <bob@example.com>',
    replyTo: "cy@example.com",
    headers: { "X-Order": "1042 for ann@example.com" },
  });
  for (const one of [id, copies[0].id]) {
    expect((await call("GET", `/messages/${one}/preview`)).body).toEqual({
      ...PARCEL,
      readable: true,
      from: "Example <no-reply@example.com>",
      headers: {
        To: "Ann Lee <a***@example.com>",
        Cc: '"b***@example.com" <b***@example.com>',
        "Reply-To": "c***@example.com",
        "X-Order": "1042 for ***@example.com",
      },
      attachments: [
        { filename: "Rechnung März.pdf", contentType: "application/pdf", size: 6, inline: false },
        { filename: "logo.png", contentType: "image/png", size: 3, inline: true },
      ],
    });
  }
  const { body, headers } = await call("GET", `/messages/${id}/attachments/0`);
  expect([body, headers.get("content-type")]).toEqual(["%PDF-1", "application/pdf"]);
  expect(decodeURIComponent(headers.get("content-disposition"))).toBe(
    `attachment; filename="Rechnung M_rz.pdf"; filename*=UTF-8''Rechnung März.pdf`,
  );
  expect((await call("GET", `/messages/${id}/html`)).body).toContain(`src="data:image/png;base64,${btoa("PNG")}"`);
  for (const index of ["2", "-1", "length", "0.0"])
    expect((await call("GET", `/messages/${id}/attachments/${index}`)).status, index).toBe(404);
  expect(await auditTrail(world, "mail.")).toEqual(
    ["preview", "preview", "download"].map((deed) => `The viewer: mail.${deed}`),
  );
});

test("our own unsubscribe link is hidden", async () => {
  const world = await readingWorld();
  const { id } = await world.send("ann@example.com", {
    stream: "offers",
    template: "shipment-status",
    data: { trackingNumber: "SL-1", status: "in_transit" },
  });
  await world.dispatch();
  const [{ html }] = world.fake.mailbox;
  const [, token] = /unsubscribe\/([\w-]+)/.exec(html);
  const preview = (await world.get(`/messages/${id}/preview`)).body;
  expect(preview.html).toBe(html.replaceAll(token, "hidden"));
  expect(JSON.stringify([preview, await world.get(`/messages/${id}/html`)])).not.toContain(token);
});

test("a subject is in lists, search and a person's page while the content is kept, and never in a webhook", async () => {
  const receiver = await receiverForTest();
  const world = await readingWorld({
    webhooks: [{ url: receiver.url, secret: `whsec_${btoa("a secret for tests only")}` }],
  });
  const { id } = await world.send("ann@example.com", { ...PARCEL, cc: "bob@example.com", reference: "order-1" });
  await world.dispatch();
  world.clock.advance(MINUTE);
  await world.reconcile();
  await runEveryPass(world.ctx, world.limits());
  const subjects = async () => {
    const { message, personId } = (await world.get(`/messages/${id}/timeline`)).body;
    return [
      message,
      await world.message(id),
      (await world.get(`/api/resend/emails/${id}`)).body,
      ...(await world.get("/messages?perAddress=true&actions=true")).body.items,
      ...(await world.get(`/people/${personId}`)).body.messages,
      ...(await world.post("/search", { text: "order-1" })).body.messages,
    ].map(({ subject }) => subject);
  };
  expect(await subjects()).toEqual(Array(7).fill(SUBJECT));
  expect(receiver.requests.length).toBeGreaterThan(0);
  expect(JSON.stringify(receiver.requests)).not.toContain("Main Street");

  world.clock.advance(8 * DAY);
  await enforceRetention(world.ctx, world.limits());
  expect(await subjects()).toEqual(Array(7).fill(null));
  expect((await world.get(`/messages/${id}/attachments/0`)).body.code).toBe("content_removed");
});

test("no route but the sandbox inbox gives the subject, body or file of mail that is not readable, to anyone", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "sandbox" } },
    settings: { streams: STREAMS, providers: { main: { baseUrl: undefined } } },
  });
  const words = { subject: "Private subject", html: "<p>Private html</p>", text: "Private text" };
  const attachments = [file("Private.pdf", "Private file", { contentType: 'application/pdf; name="Private.pdf"' })];
  const messages = [
    await world.send("ann@example.com", { ...words, attachments, stream: "resets", cc: "malformed@example.com" }),
    await world.send("malformed+2@example.com", { ...words, attachments, stream: "resets" }),
    await world.send("ann@example.com", { ...words, stream: "sign-in" }),
    await world.send("outage@example.com", { ...words, attachments, stream: "sign-in" }),
  ];
  const link = "https://app.example.com/Private";
  const verification = await world.verify("ann@example.com", { ...words, link });
  await world.dispatch();
  world.clock.advance(MINUTE);
  await world.reconcile();
  const messageIds = [...messages, ...messages[0].copies].map(({ id }) => id).concat(verification.delivery.messageId);
  const { personId } = (await world.get(`/messages/${messageIds[0]}/timeline`)).body;
  const ids = { messages: messageIds, resend: messageIds, verifications: [verification.id], people: [personId] };
  const paths = routes
    .filter(({ method, path }) => method === "GET" && !/^\/sandbox\/inbox|^\/doctor|openapi/.test(path))
    .flatMap((route) =>
      (ids[route.path.replace(/^\/api/, "").split("/")[1]] ?? ["none"]).map((id) =>
        fullPath(route).replace("{id}", id).replace("{index}", "0"),
      ),
    );
  const callers = [
    ...(await Promise.all(["viewer", "support", "oncall", "admin"].map((role) => signedInAs(world, role)))),
    ...(await Promise.all(["send", "read", "resolve", "admin"].map((scope) => keyWith(world, scope)))),
  ];
  for (const { call } of callers) {
    const answers = await Promise.all([...new Set(paths)].map(async (path) => [path, (await call("GET", path)).body]));
    answers.push(["search", (await call("POST", "/search", { text: "ann@example.com" })).body]);
    const leaks = answers.filter((answer) =>
      new RegExp(`Private|${attachments[0].content}`).test(JSON.stringify(answer)),
    );
    expect(leaks).toEqual([]);
  }

  expect((await world.get(`/messages/${messageIds[0]}/preview`)).body).toEqual({
    readable: false,
    from: "Example <no-reply@example.com>",
    subject: "",
    html: null,
    text: null,
    headers: {},
    attachments: [{ filename: null, contentType: "application/pdf", size: 12, inline: false }],
  });
  for (const id of messageIds) expect((await world.get(`/messages/${id}/attachments/0`)).status).toBe(403);
  expect((await world.get("/sandbox/inbox")).body.items[0].subject).toBe("Private subject");
});

test("a provider's refusal that quotes the mail is stored without it", async () => {
  const world = await worldForTest({ fakes: { main: { echo: true } } });
  const { id } = await world.send("malformed@example.com", { subject: "Hello", html: '<p class="code">xKqmBvTr</p>' });
  await world.dispatch();
  expect((await world.message(id)).attempts[0].body).toContain("Original message: [hidden]");
});

const QUOTED = { subject: "Your results are in", text: "Open them with xKqmBvTr today." };
const QUOTE = "550 Spam: Your results are in. Open them with xKqmBvTr to";

test("a bounce that quotes the mail is stored without it, for a copy and in its suppression too", async () => {
  const world = await worldForTest({ fakes: { main: { type: "sendgrid", echo: true } } });
  const { copies } = await world.send("ann@example.com", { ...QUOTED, cc: "invalid@example.com" });
  await world.dispatch();
  world.clock.advance(MINUTE);
  await world.reconcile();
  const { events } = await world.message(copies[0].id);
  const [entry] = (await world.get("/suppressions")).body.items;
  for (const { diagnostic } of [events.find(({ type }) => type === "failed"), entry])
    expect(diagnostic).toMatch(/^550 .*Original message: \[hidden\]$/);
});

test("an upgrade takes the mail out of the failures that an earlier release stored", async () => {
  const world = await worldForTest({ fakes: { main: { type: "sandbox" } } });
  const refused = await world.send("malformed@example.com", QUOTED);
  const bounced = await world.send("invalid@example.com", QUOTED);
  await world.dispatch();
  world.clock.advance(MINUTE);
  await world.reconcile();
  await world.rows(
    `update attempts set body = case outcome when 'accepted' then '{"subject":"${QUOTED.subject}"}' else '${QUOTE}' end`,
  );
  await world.rows(`update events set diagnostic = '${QUOTE}' where type = 'failed'`);
  await world.rows(`update suppressions set diagnostic = '${QUOTE}'`);
  await world.rows("insert into unconverted select id from contents");
  await convertSealed(world.ctx.db, world.ctx.vault, () => {});

  const reader = await keyWith(world, "read");
  const read = async (path) => (await reader.call("GET", path)).body;
  const { attempts, events } = await read(`/messages/${bounced.id}`);
  expect(attempts[0].body).toBe('{"subject":"[hidden]"}');
  expect([
    (await read(`/messages/${refused.id}`)).attempts[0].body,
    events.find(({ type }) => type === "failed").diagnostic,
    (await read("/suppressions")).items[0].diagnostic,
  ]).toEqual(Array(3).fill("550 Spam: [hidden]. [hidden] to"));
});

test("no retry, single or in bulk, moves mail into a readable stream from one that is not", async () => {
  const world = await readingWorld();
  const hidden = await world.send("malformed@example.com", { stream: "resets" });
  const shown = await world.send("malformed@example.com");
  await world.dispatch();
  expect((await world.post(`/messages/${hidden.id}/retry`, { stream: "shipment" })).body).toMatchObject({
    field: "stream",
    detail: expect.stringContaining("readable"),
  });
  await world.post("/bulk-actions", { action: "retry", stream: "shipment", filter: { stream: "resets" } });
  await world.runBulk();
  expect(await world.message(hidden.id)).toMatchObject({ stream: "resets", subject: null });
  expect((await world.post(`/messages/${shown.id}/retry`, { stream: "resets" })).status).toBeLessThan(300);
  expect((await world.message(shown.id)).subject).toBeNull();
});

test("secret mail stays unreadable when its stream stops being secret", async () => {
  const world = await readingWorld({ streams: { resets: { secret: true } } });
  const { id } = await world.send("ann@example.com", { stream: "resets" });
  const { ctx } = await world.openProcess({ streams: { resets: { readable: true } } });
  expect((await getMessageDetail(ctx, id)).subject).toBeNull();
  await expect(readMessageHtml(ctx, id)).rejects.toMatchObject({ code: "forbidden" });
});

test("a bound key reads only its app's mail", async () => {
  const world = await readingWorld({ apps: { shop: null, forum: null } });
  const [shop, forum] = [await asApp(world, "shop"), await asApp(world, "forum")];
  const { id } = (await shop.send("ann@example.com", PARCEL)).body;
  for (const part of ["preview", "html", "attachments/0"]) {
    expect((await shop.get(`/messages/${id}/${part}`)).status).toBe(200);
    expect((await forum.get(`/messages/${id}/${part}`)).status).toBe(404);
  }
});

test.each([
  { verification: { readable: true } },
  { "sign-in": { readable: true } },
  { codes: { secret: true, readable: true } },
])("%j is a settings error", (streams) => {
  expect(() => resolveSettings({ streams }, readEnvironment({}))).toThrow(/readable cannot be on/);
});

test("an image that is named a great many times does not fill the memory", () => {
  const attachments = [{ filename: "a.png", contentId: "a", content: "A".repeat(4_000_000) }];
  const html = framedHtml({ from: "", to: "", subject: "", html: '<img src="cid:a">'.repeat(10_000), attachments });
  expect(html.match(/data:/g)).toHaveLength(10);
});
