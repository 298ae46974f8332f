import { afterAll, expect, test } from "vitest";
import { openWorld } from "@/test/support/world";

const world = await openWorld();
afterAll(() => world.close());

const upload = async (file, query = "") => (await world.post(`/suppressions/import?${query}`, file)).body;

/** A file with these columns after the address. An empty header leaves that line out. */
const fileOf = (header, ...rows) =>
  [header && `email,${header}`, ...rows.map((row, index) => `person${index}@example.com,${row}`)].join("\n");

const reasonsIn = async (file, query = "") =>
  (await upload(file, `dryRun&${query}`)).sample.map(({ reason }) => reason);

test.each([
  [
    "status",
    ["Opted out", "OPTED_OUT", "Marked as spam", "", "n/a"],
    ["unsubscribe", "unsubscribe", "complaint", "manual", "manual"],
  ],
  ["reason", ["Mailbox full", "The user is over quota", "User unknown"], [null, null, "invalid_recipient"]],
  ["status,reason", ["bounced,Mailbox full", "bounced,451 Later", "bounced,Gone"], [null, null, "invalid_recipient"]],
  ["status,reason", ["unsubscribed,Too many mails", "unsubscribed,Inbox full"], ["unsubscribe", "unsubscribe"]],
  ["status,type", ["bounced,Soft", "bounced,Hard"], [null, "invalid_recipient"]],
  ["source,status", ["manual,unsubscribed", "api,unsubscribed"], ["unsubscribe", "unsubscribe"]],
  ["reason,account", ["bounce,active", ",active"], ["invalid_recipient", null]],
  ["error", ["Mailbox full", "Asked by phone"], [null, "manual"]],
  ["", ["Mailbox full", "550 5.1.1 No such user", "opted-out"], [null, "invalid_recipient", "unsubscribe"]],
  ["name,rooms", ["Ann,450", "Bob,550"], ["manual", "manual"]],
])("under %j, the rows %j are %j", async (header, rows, reasons) => {
  expect(await reasonsIn(fileOf(header, ...rows))).toEqual(reasons);
});

test.each([
  ["status", "Subscribed", "unsubscribed"],
  ["reason", "ACTIVE", "unsubscribed"],
  ["Subscription", "subscribed", "unsubscribed"],
  ["reason,Email status", "Met at a fair,active", ",unsubscribed"],
  ["unsubscribed", "false", "true"],
  ["", "active", "unsubscribed"],
])("under %j, the row %j is passed over, whatever the query says", async (header, good, gone) => {
  const file = fileOf(header, good, gone);
  expect(await reasonsIn(file)).toEqual([null, "unsubscribe"]);
  for (const query of ["reason=complaint", "reasonColumn=0", "reasonColumn=2&reason=manual"])
    expect(await upload(file, `dryRun&${query}`)).toMatchObject({ added: 1, inGoodStanding: 1, problemCount: 0 });
});

test("a row that says both is reported, and adds nothing", async () => {
  const answer = await upload(fileOf("status,reason", "active,bounce"));
  expect(answer).toMatchObject({
    added: 0,
    problems: [{ line: 2, message: expect.stringContaining("good standing") }],
  });
});

test.each([
  ["status", "On hold", '"On hold" (line 62)'],
  ["reason", "Ask bob@example.com", '"Ask ***@example.com" (line 62)'],
  ["Kind", "paused", '"paused" (line 62)'],
  ["", "paused", '"paused" (line 62)'],
])("under %j, the word %j is asked about, however far down it is", async (header, word, named) => {
  const file = fileOf(header, ...Array(60).fill("bounce"), word, "active");
  for (const query of ["dryRun", ""])
    expect(await upload(file, query)).toMatchObject({
      status: 422,
      code: "unknown_reasons",
      detail: expect.stringContaining(named),
    });
  expect((await world.get("/suppressions")).body.items).toEqual([]);
  const { addedByReason } = await upload(file, "dryRun&reason=unsubscribe");
  expect(addedByReason).toEqual({ invalid_recipient: 60, unsubscribe: 1 });
});
