import { afterAll, beforeAll, expect, test } from "vitest";
import { convertSealed } from "@/lib/ledger/convert";
import { openWorld } from "@/test/support/world";

let world: Awaited<ReturnType<typeof openWorld>>;
let notice: { id: string; providerMessageId: string };
let signUp: { id: string; delivery: { messageId: string } };

beforeAll(async () => {
  world = await openWorld();
  const { id } = await world.send("O'Neill@Bücher.example", { accountId: "account-7", reference: "order 7" }, "key:7");
  signUp = await world.verify("ann@gmial.com");
  await world.verify("bob+shop@example.com");
  await world.send("ann@example.org");
  await world.drain();
  notice = await world.message(id);
});
afterAll(() => world.close());

const find = async (text) => (await world.post("/search", { text })).body;
const people = async (text) => (await find(text)).people.map(({ addressMasked, match }) => `${addressMasked} ${match}`);

test.each([
  "O'Neill@Bücher.example",
  "  o'neill@BÜCHER.EXAMPLE\n",
  "o'neill@xn--bcher-kva.example",
  "o’neill@bücher.example",
  "o'neill@bu\u0308cher.example",
  "Pat O'Neill <o'neill@bücher.example>",
  "mailto:o'neill@bücher.example?subject=Help",
  "o'neill%40bücher.example",
  "o'neill (at) bücher.example",
  "o'neill @ bücher.example",
  "\u200bo'neill@bücher.example\u00a0",
  "My address is “o'neill@bücher.example”.",
  "'o'neill@bücher.example'",
  "Pat O'Neill (@pat) <o'neill@bücher.example>",
  "@pat wrote from o'neill@bücher.example today",
  "o'nei ll@bücher.example",
  "o'neill@bücher. example",
  "it is o'neill@bücher .example I think",
])("finds the address typed as %j", async (text) => {
  expect((await find(text)).people).toMatchObject([
    { match: "address", addressMasked: expect.stringMatching(/^o\*/i) },
  ]);
});

test("offers the sign-up made at a mistyped domain, and not a namesake elsewhere", async () => {
  expect(await people("ann@gmail.com")).toEqual(["a***@gmial.com similar_address"]);
});

test("offers the sign-up made with a plus-tag", async () => {
  expect(await people("bob@example.com")).toEqual(["b***@example.com same_mailbox"]);
});

test("finds a person by account id", async () => {
  expect((await find("account-7")).people).toMatchObject([{ match: "account" }]);
});

test("finds a message by reference, key, its id and the provider's", async () => {
  const { id, providerMessageId } = notice;
  for (const text of ["order 7", " key:7 ", id, id.toUpperCase(), providerMessageId, `<${providerMessageId}>`])
    expect((await find(text)).messages, text).toMatchObject([{ id }]);
  expect((await find(signUp.id)).messages).toMatchObject([{ id: signUp.delivery.messageId }]);
});

test.each(["nobody@example.com", "@", "%", "' or 1=1 --", "order", "😀"])("finds nothing for %j", async (text) => {
  expect(await find(text)).toEqual({ people: [], messages: [] });
});

test.each(["", "   ", "a\0b", "x".repeat(501)])("refuses text that cannot be searched for (%#)", async (text) => {
  expect(await find(text)).toMatchObject({ status: 422, field: "text" });
});

test("finds a reference and an account id as people retype them, and says when there are more", async () => {
  const { id } = await world.verify("cy@example.net", { reference: "ORD-1042", accountId: "Acct_9" });
  await world.sendMany(12, "buyer", { reference: "ORD-1042" });
  expect((await world.verification(id)).reference).toBe("ORD-1042");
  const check = async () => {
    for (const text of ["ord-1042", "#ORD-1042", "Ord 1042.", "ORD\u20131042"]) {
      const { messages, more } = await find(text);
      expect([messages.length, more], text).toEqual([10, { people: 0, messages: 3 }]);
    }
    expect(await people("acct_9")).toEqual(["c***@example.net account"]);
  };
  await check();
  expect((await world.get("/messages?reference=ord-1042")).body.items).toEqual([]);

  // As an upgrade from 0.1.0 finds them.
  await world.rows("update messages set folded_reference_hash = null, folded_account_hash = null");
  await world.rows("insert into unconverted select id from messages");
  expect((await find("ord-1042")).messages).toEqual([]);
  await convertSealed(world.ctx.db, world.ctx.vault, () => {});
  await check();
});

test("an exact reference or account comes before a newer one that is only like it, which is marked", async () => {
  const exact = await world.send("di@example.net", { reference: "77-1", accountId: "user-5" });
  const like = await world.send("ed@example.net", { reference: "771", accountId: "user5" });
  for (const text of ["77-1", "#77-1", "Order 77-1."])
    expect((await find(text)).messages, text).toMatchObject([
      { id: exact.id, loose: false },
      { id: like.id, loose: true },
    ]);
  expect((await find("user-5")).people).toMatchObject([
    { addressMasked: "d***@example.net", loose: false },
    { addressMasked: "e***@example.net", loose: true },
  ]);
});

test.each(["account-7.", '"account-7"', "(account-7),", "Account: account-7", "my account is account-7, thanks"])(
  "finds the account typed as %j",
  async (text) => {
    expect((await find(text)).people).toMatchObject([{ loose: false, accounts: [{ accountId: "account-7" }] }]);
  },
);

test("finds an address that was only suppressed, and it has a page", async () => {
  await world.post("/suppressions", { address: "listed@example.net" });
  const { people, suppressed } = await find("Listed@example.net");
  expect([people, suppressed]).toMatchObject([[], [{ addressMasked: "L***@example.net" }]]);
  expect((await world.get(`/people/${suppressed[0].id}`)).body.cases).toMatchObject([{ kind: "suppression" }]);
  expect((await world.get(`/audit?personId=${suppressed[0].id}`)).body.items).toHaveLength(1);
});
