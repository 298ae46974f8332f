import { expect, test } from "vitest";
import { auditTrail } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";

const sandboxWorld = (fakes = {}, streams = {}) =>
  worldForTest({
    fakes: { main: { type: "sandbox" }, ...fakes },
    settings: { providers: { main: { baseUrl: undefined } }, streams },
  });

const RECEIPT = {
  subject: "Receipt",
  html: '<img src="cid:logo"><a href="https://shop.example/a?b=1&amp;c=2">Open</a>',
  text: "See https://shop.example/help.",
  attachments: [{ filename: "logo.png", content: btoa("PNG"), contentId: "logo" }],
};

test("the inbox is read in pages and by address, and is emptied for one address or for all", async () => {
  const world = await sandboxWorld();
  await world.sendMany(130);
  await world.drain();
  const page = async (query = "") => (await world.get(`/sandbox/inbox?${query}`)).body;
  const first = await page();
  const second = await page(`cursor=${first.nextCursor}`);
  expect([first.items.length, second.items.length, second.nextCursor]).toEqual([100, 30, null]);
  expect(new Set([...first.items, ...second.items].map(({ to }) => to)).size).toBe(130);
  expect((await page("to=Person7@Example.com")).items).toMatchObject([{ to: "person7@example.com" }]);
  expect((await page("to=person7")).code).toBe("invalid_address");

  // A slip of the keyboard must not empty the inbox of other tests.
  expect((await world.call("DELETE", "/sandbox/inbox?too=person7@example.com")).status).toBe(422);
  await world.call("DELETE", "/sandbox/inbox?to=person7@example.com");
  expect((await page("limit=500")).items).toHaveLength(129);
  expect((await world.call("DELETE", "/sandbox/inbox")).status).toBe(204);
  expect(await page(`cursor=${first.nextCursor}`)).toMatchObject({ items: [], nextCursor: null });
  expect(await auditTrail(world, "mail.empty")).toHaveLength(2);
});

test("with no real provider, any mail is whole, and its message's id at the provider finds it", async () => {
  const world = await sandboxWorld();
  const { id } = await world.send("invalid@example.com", { ...RECEIPT, cc: "ann@example.com" });
  await world.dispatch();
  const path = `/sandbox/inbox/${(await world.message(id)).providerMessageId}`;
  expect((await world.get(path)).body).toMatchObject({
    to: "ann@example.com",
    html: RECEIPT.html,
    links: ["https://shop.example/a?b=1&c=2", "https://shop.example/help"],
    attachments: [{ filename: "logo.png", inline: true }],
  });
  expect((await world.get(`${path}/attachments/0`)).body).toBe("PNG");
  expect((await world.get(`${path}/html`)).body).toContain(`base64,${btoa("PNG")}`);
});

test("beside a real provider, only readable mail is more than an outline", async () => {
  const world = await sandboxWorld({ real: {} }, { receipts: { readable: true } });
  await world.send("ann@example.com", RECEIPT);
  await world.dispatch();
  await world.send("bob@example.com", { ...RECEIPT, stream: "receipts" });
  await world.dispatch();
  const { items } = (await world.get("/sandbox/inbox")).body;
  expect(items).toMatchObject([
    { to: "b***@example.com", subject: "Receipt" },
    { to: "a***@example.com", subject: "" },
  ]);
  const [shown, outlined] = items.map(({ id }) => `/sandbox/inbox/${id}`);
  expect((await world.get(shown)).body).toMatchObject({ html: RECEIPT.html, headers: { To: "b***@example.com" } });
  expect((await world.get(outlined)).body).toMatchObject({ linksHidden: true, html: null, text: null, links: [] });
  for (const part of ["html", "attachments/0"]) expect((await world.get(`${outlined}/${part}`)).status).toBe(403);
});
