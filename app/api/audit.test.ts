import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { watchedWorld } from "@/test/support/alerts";
import { routes } from "@/test/support/api";
import { auditTrail, keyWith, PASSWORD, signedInAs } from "@/test/support/people";
import { receiverForTest } from "@/test/support/receiver";

/** Not a person's change to the ledger: the app's and the recipient's own steps, a search, a check, a preview, the sandbox's memory, and the demo's switch. */
const EXEMPT =
  /^DELETE \/sandbox\/inbox$|^POST \/(verifications\/(confirm|complete)|verifications\/\{id\}\/(complete|confirm)|search|senders\/check|templates\/\{name\}\/preview|sandbox\/incident)$/;

/** One call that succeeds for each route by which a person changes something: its name, its parameter and its body. */
async function changesIn(world) {
  const first = async (path) => (await world.get(path)).body.items[0];
  const [failed, waiting] = [await world.send("malformed@example.com"), await world.verify("outage@example.com")];
  const doubted = await world.send("malformed+doubted@example.com");
  await world.live(3 * MINUTE);
  await world.rows(`update deliveries set in_doubt = true where id = '${doubted.id}'`);
  const bulk = (await world.post("/bulk-actions", { action: "close", filter: { state: "needs_review" } })).body;
  world.fake.respond(() => ({ kind: "throttle", retryAfter: "20" }));
  await world.send("bob@example.com");
  await world.dispatch();
  world.fake.suppressions.add("listed@example.com", "invalid_recipient");
  const suppress = async (address) => (await world.post("/suppressions", { address })).body;
  const [suppression] = [await suppress("cy@example.com"), await suppress("di@example.org")];
  const user = (await world.post("/users", { name: "Other", email: "other@team.example", role: "viewer" })).body;
  const [{ personId }, webhook] = [await first("/stuck-verifications"), await first("/webhooks")];
  await world.rows(`update webhooks set endpoint = 'gone' where id = (select id from webhooks order by id limit 1)`);
  const notice = { stream: "shipment", to: "eve@example.com", subject: "Shipped", text: "Soon." };
  const email = { from: "shop@example.com", to: "eve@example.com", subject: "Shipped", text: "Soon." };
  const pauses = Object.entries({ apps: "default", providers: "main", streams: "shipment", templates: "verification" });
  return [
    ["POST /messages", "", notice],
    ["POST /messages/batch", "", { messages: [{ ...notice, idempotencyKey: "batch" }] }],
    ["POST /api/resend/emails", "", email],
    ["POST /api/resend/emails/batch", "", [email]],
    ["POST /api/resend/emails/{id}/cancel", (await world.send("eve@example.com")).id],
    ["POST /verifications", "", { accountId: "test", email: "eve@example.com" }],
    ["POST /messages/{id}/retry", failed.id],
    ["POST /messages/{id}/close", failed.id],
    ["POST /messages/{id}/reopen", failed.id],
    ["POST /messages/{id}/mark-sent", doubted.id],
    ["POST /bulk-actions/{id}/cancel", bulk.id],
    ["POST /bulk-actions", "", { action: "close", filter: { state: "needs_review" } }],
    ["POST /providers/{name}/probe", "main"],
    ...pauses.flatMap(([kind, name]) => ["pause", "resume"].map((verb) => [`POST /${kind}/{name}/${verb}`, name])),
    ["POST /people/{id}/reveal", personId],
    ["POST /people/{id}/notes", personId, { note: "Called us." }],
    ...["take", "release", "resend"].map((verb) => [`POST /verifications/{id}/${verb}`, waiting.id]),
    ["POST /verifications/{id}/reject", waiting.id, { reason: "Abuse" }],
    ["POST /suppressions", "", { address: "fay@example.com" }],
    ["POST /suppressions/{id}/reveal", suppression.id],
    ["DELETE /suppressions/{id}", suppression.id],
    ["POST /suppressions/import", "", "gus@example.com"],
    ["POST /providers/{name}/suppressions/import", "main"],
    ["GET /suppressions/export"],
    ["GET /messages/export"],
    ["GET /audit/export"],
    ["POST /bulk-lifts", "", { filter: { domain: "example.org" } }],
    ["POST /suppression-imports/{id}/undo", (await world.post("/suppressions/import", "hal@example.com")).body.id],
    ["POST /alerts/{id}/acknowledge", (await first("/alerts")).id],
    ["POST /alerts/rules/{rule}/silence", "overall_cap", { for: "1h" }],
    ["DELETE /alerts/rules/{rule}/silence", "overall_cap"],
    ["POST /alerts/channels/{id}/test", (await first("/alerts/channels")).id],
    ["POST /webhooks/{id}/replay", webhook.id],
    ["POST /webhooks/endpoints/{id}/replay", webhook.endpoint],
    ["POST /webhooks/endpoints/{id}/move", "gone", { to: webhook.endpoint }],
    ["POST /webhooks/endpoints/{id}/drop", webhook.endpoint],
    ["POST /me/password", "", { current: PASSWORD, next: `${PASSWORD}!` }],
    ["POST /users", "", { name: "New", email: "new@team.example", role: "viewer" }],
    ["PATCH /users/{id}", user.id, { role: "support" }],
    ["POST /users/{id}/setup-link", user.id],
    ["DELETE /users/{id}", user.id],
    ["POST /api-keys", "", { name: "App", scopes: ["send"] }],
    ["DELETE /api-keys/{id}", (await keyWith(world, "send")).id],
    ["POST /settings/reload"],
    ["POST /erasures", "", { address: "malformed@example.com" }],
  ];
}

/** Every row of every table, but for the pace at which providers are read. */
async function contentsOf(world) {
  const tables = await world.rows(
    "select tablename from pg_tables where schemaname = 'public' and tablename <> 'pollers'",
  );
  const selects = tables.map(({ tablename }) => `select '${tablename}' || t::text as row from "${tablename}" t`);
  return world.rows(`${selects.join(" union all ")} order by 1`);
}

test("every change by a person is audited, and none is made if its audit row cannot be", async () => {
  const endpoint = { url: (await receiverForTest()).url, secret: `whsec_${btoa("a secret for tests only")}` };
  const world = await watchedWorld({ settings: { webhooks: [endpoint] } });
  const admin = await signedInAs(world, "admin");
  const changes = await changesIn(world);

  const unlisted = routes
    .filter(({ method, allow }) => method !== "GET" && Array.isArray(allow))
    .map(({ method, path }) => `${method} ${path}`)
    .filter((name) => !EXEMPT.test(name) && !changes.some(([listed]) => listed === name));
  expect(unlisted, "Add a call of each new route to changesIn").toEqual([]);

  for (const [name, parameter, body] of changes) {
    const [method, path] = name.replace(/\{\w+\}/, parameter).split(" ");
    const call = async () => (await admin.call(method, path, body, { "idempotency-key": path })).status;
    const [before, trail] = [await contentsOf(world), await auditTrail(world)];
    await world.rows("alter table audit add constraint broken check (false) not valid");
    expect(await call(), name).toBe(500);
    await world.rows("alter table audit drop constraint broken");
    expect(await contentsOf(world), name).toEqual(before);

    expect(await call(), name).toBeLessThan(300);
    expect((await auditTrail(world)).slice(trail.length), name).toContainEqual(expect.stringMatching(/^The admin: /));
  }
});
