import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { auditTrail, browser, keyWith, signedInAs } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";

const entries = async (world, query = "") => (await world.get(`/audit?${query}`)).body.items.reverse();

test("the log says who did what to whom, by masked address, until that person is erased", async () => {
  const world = await worldForTest();
  const support = await signedInAs(world, "support");
  const [mail, signUp] = [await world.send("ann@example.com"), await world.verify("ann@example.com")];
  await world.send("bo@example.org");
  await support.call("POST", `/messages/${mail.id}/close`, {});
  await support.call("POST", `/verifications/${signUp.id}/reject`, { reason: "Abuse" });
  for (const address of ["ann@example.com", "cy@example.com"]) await world.post("/suppressions", { address });
  await world.post("/suppressions", { address: "cy@example.com", reason: "complaint" });
  const lift = (await world.post("/bulk-lifts", { filter: { reason: "manual" } })).body;
  const bulk = (await world.post("/bulk-actions", { action: "close", filter: { state: "pending_delivery" } })).body;
  await world.runBulk();

  const [{ id: personId }] = (await world.post("/search", { text: "ann@example.com" })).body.people;
  const ann = { label: "a***@example.com", path: `/people/${personId}` };
  expect(await entries(world, `personId=${personId}`)).toMatchObject([
    { action: "message.close", actorName: "The support", subject: { ...ann, path: `/messages/${mail.id}` } },
    { action: "verification.reject", subject: ann },
    { action: "suppression.add", subject: ann },
    { action: "suppression.bulk_lift", subject: { label: "2 entries" } },
  ]);
  expect((await world.get(`/bulk-lifts/${lift.id}/entries`)).body.items).toMatchObject([
    { addressMasked: "c***@example.com", liftedAt: null },
    { addressMasked: "a***@example.com" },
  ]);
  expect(await entries(world, `bulkActionId=${bulk.id}`)).toMatchObject([{ subject: { label: "b***@example.org" } }]);
  expect((await world.get("/audit/actors")).body.items.map(({ actorName }) => actorName).sort()).toEqual([
    "SENDLEDGER_API_KEY",
    "The support",
  ]);

  await world.post("/erasures", { address: "ann@example.com" });
  expect(JSON.stringify(await entries(world))).not.toContain("a***@example.com");
});

test("previews and readings of the sandbox are recorded, once for a page that stays open", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "sandbox" } },
    settings: { providers: { main: { baseUrl: undefined } } },
  });
  const { id } = await world.send("ann@example.com");
  await world.dispatch();
  const read = async () => {
    await world.get(`/messages/${id}/preview`);
    await world.get(`/sandbox/inbox/${(await world.get("/sandbox/inbox")).body.items[0].id}`);
  };
  await read();
  await read();
  const subject = { path: `/messages/${id}` };
  expect(await entries(world)).toMatchObject([
    { action: "mail.preview", subject },
    { action: "mail.list_sandbox" },
    { action: "mail.read_sandbox", subject },
  ]);
  world.clock.advance(11 * MINUTE);
  await read();
  expect(await auditTrail(world, "mail.")).toHaveLength(6);
  expect((await world.get(`/messages/${id}/timeline`)).body.actions).toEqual([]);
});

test("failed sign-ins and a lockout are recorded, without what was typed and without a flood", async () => {
  const world = await worldForTest();
  const { user } = await signedInAs(world, "support");
  const { signIn } = browser(world);
  for (let count = 0; count < 12; count++) await signIn(user.email, "a wrong password");
  for (const name of ["nobody", "no-one"]) await signIn(`${name}@team.example`, "a wrong password");
  const failures = await entries(world, "actorId=stranger");
  expect(failures.map(({ action, subject }) => `${action} ${subject?.label}`)).toEqual([
    ...Array(10).fill("user.sign_in_failed The support"),
    "user.lock_out The support",
    "user.sign_in_failed undefined",
  ]);
  expect(JSON.stringify(failures)).not.toMatch(/nobody|wrong password/);
});

test("two keys or users of one name are told apart, and only an admin reads an address", async () => {
  const world = await worldForTest();
  const keys = [await keyWith(world, "admin"), await keyWith(world, "admin")];
  const people = [await signedInAs(world, "support"), await signedInAs(world, "support", "other@team.example")];
  for (const [index, { call }] of [...keys, ...people].entries())
    await call("POST", "/suppressions", { address: `person${index}@example.com` });
  const tags = async ({ call }) =>
    (await call("GET", "/audit?action=suppression.")).body.items.map(({ actorTag }) => actorTag).reverse();
  const endings = keys.map(({ ending }) => `slk_…${ending}`);
  expect(await tags(world)).toEqual([...endings, "support@team.example", "other@team.example"]);
  expect(await tags(people[0])).toEqual([...endings, ...people.map(({ user }) => `id …${user.id.slice(-4)}`)]);
  expect((await entries(world, "action=key.create"))[0].subject.label).toBe(`Key to admin, ${endings[0]}`);
});
