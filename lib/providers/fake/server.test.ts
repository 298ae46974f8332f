import { afterEach, beforeEach, expect, test } from "vitest";
import { DAY, FakeClock } from "@/lib/base/clock";
import { providerSettings } from "@/lib/settings/providers";
import { atOnce } from "../common/findings";
import type { Provider } from "../provider";
import { createProvider } from "../registry";
import { type Fake, startFake } from "./server";

let clock: FakeClock;
let fake: Fake;
let sandbox: Provider;

beforeEach(async () => {
  clock = new FakeClock();
  fake = await startFake({ type: "sandbox", clock });
  sandbox = createProvider("sandbox", providerSettings.parse(fake.settings), { clock });
});
afterEach(() => Promise.all([sandbox.close(), fake.close()]));

const send = (to: string, key = "k", text = "Hello") =>
  sandbox.send({ mail: { from: "a@example.com", to, subject: "Hi", text }, key, tag: "t", timeoutMs: 10_000 });

test("a repeated key replays its first acceptance for a day, and conflicts on other content", async () => {
  const first = await send("ann@example.com");
  expect((await send("ann@example.com")).providerMessageId).toBe(first.providerMessageId);
  expect(await send("ann@example.com", "k", "Other")).toMatchObject({ outcome: "invalid_request", keyConflict: true });
  expect(await (await fetch(`${fake.url}/_fake/mailbox`)).json()).toMatchObject([{ to: "ann@example.com" }]);
  clock.advance(DAY);
  await send("ann@example.com");
  expect(fake.mailbox).toHaveLength(2);
});

test.each([
  ["throttled+a", ["throttled", "throttled", "accepted"]],
  ["outage", [...Array(6).fill("unavailable"), "accepted"]],
  ["lost", ["unknown", "accepted"]],
])("%s@ ends in one mail", async (name, expected) => {
  for (const outcome of expected) expect((await send(`${name}@example.com`)).outcome).toBe(outcome);
  expect(fake.mailbox).toHaveLength(1);
});

test("invalid@ is accepted, bounces, is listed, and is delivered once lifted", async () => {
  const to = "invalid@example.com";
  const { providerMessageId } = await send(to);
  expect(await sandbox.eventsOf?.(providerMessageId ?? "", atOnce)).toMatchObject([
    { type: "failed", failure: null, recipient: to, occurredAt: clock.now() },
  ]);
  expect(await sandbox.suppressions?.check(to, atOnce)).toBe("invalid_recipient");
  expect(fake.mailbox).toHaveLength(0);
  await sandbox.suppressions?.lift(to, atOnce);
  await send(to, "second round");
  expect(fake.mailbox).toHaveLength(1);
  const page = await sandbox.readFeed?.({ checkpoint: null, since: clock.now() }, atOnce);
  expect(page?.events.map(({ type }) => type)).toEqual(["delivered", "failed"]);
});

test("onAccept runs with the mail in the mailbox and the reply not yet written", async () => {
  const seen: unknown[] = [];
  fake.onAccept((request) => seen.push([fake.mailbox.length, request.status]));
  await send("ann@example.com");
  expect(seen).toEqual([[1, null]]);
});
