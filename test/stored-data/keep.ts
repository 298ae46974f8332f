import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "vitest";
import { DAY, iso } from "@/lib/base/clock";
import { writeBackup } from "@/lib/operations/maintenance/backup";
import { runEveryPass } from "@/lib/runtime/passes";
import { version } from "../../package.json";
import { keyWith, signedInAs } from "../support/people";
import { receiverForTest } from "../support/receiver";
import { worldForTest } from "../support/world";
import { KEPT, NOTICE, settingsFor } from "./kept";

// Not a test: `npm run keep-data` runs it once for a release, and kept.test.ts opens what it wrote ever after.

test(`keep the data that ${version} stores`, async () => {
  const receiver = await receiverForTest();
  const world = await worldForTest({ embedded: true, settings: settingsFor(receiver) });
  await signedInAs(world, "oncall");
  const { key } = await keyWith(world, "read");

  await world.send("ann@example.com", NOTICE, "kept-key");
  await world.send("ann@example.com", NOTICE, "kept-key");
  for (const name of ["throttled", "outage", "lost", "invalid", "full", "complaint", "silent", "malformed"])
    await world.send(`${name}@example.com`);
  await world.verify("verified@example.com");
  await world.verify("unclicked@example.com", { locale: "de" });
  await world.verify("own@example.com", {
    link: "https://app.example.com/verify/abcdef",
    expiresAt: iso(world.clock.now() + DAY),
  });
  await world.verify("coded@example.com", { method: "code" });
  await world.send("lead@example.com", {
    cc: ["copy@example.com"],
    bcc: ["invalid+copy@example.com"],
    tags: { a: "b" },
  });
  await world.send("reset@example.com", {
    stream: "sign-in",
    template: "password-reset",
    data: { link: "https://app.example.com/reset/abcdef" },
  });
  const cancelled = await world.send("corrected@example.com", { text: "Wrong." }, "reused-key");
  await world.post(`/messages/${cancelled.id}/close`);
  await world.send("corrected@example.com", { text: "Right." }, "reused-key");
  for (const sequence of [1, 2]) await world.send("status@example.com", { collapseKey: "parcel-1", sequence });
  await world.drain();
  await world.post("/verifications/confirm", { token: world.tokenSentTo("verified@example.com") });
  await world.send("waiting@example.com", {
    ...NOTICE,
    subject: "Kept waiting",
    // Long enough to be stored compressed.
    html: "<p>On its way.</p>".repeat(300),
    sendAt: iso(world.clock.now() + DAY),
  });
  await world.post("/suppressions", { address: "blocked@example.com", reason: "manual" });
  await world.post("/bulk-actions", { action: "close", filter: { reason: "invalid_request" }, note: "Not needed" });
  for (let turn = 0; turn < 3; turn++) {
    world.clock.advance(60_000);
    await runEveryPass(world.ctx);
  }

  const lists = [
    "/messages",
    "/verifications",
    "/suppressions",
    "/audit",
    "/users",
    "/api-keys",
    "/webhooks",
    "/alerts",
  ];
  const messages = (await world.get("/messages")).body.items.map(({ id }) => `/messages/${id}`);
  const answers = {};
  for (const route of [...lists, ...messages]) answers[route] = (await world.get(route)).body;
  // These come from the settings, not from what is stored.
  answers["/webhooks"].items = answers["/webhooks"].items.map(({ host, label, ...stored }) => stored);
  const facts = {
    now: world.clock.now(),
    migrations: await world.rows("select number, hash from migrations order by number"),
    embeddedMajor: (await world.rows("show server_version"))[0].server_version.split(".")[0],
    apiKey: key,
    liveToken: world.tokenSentTo("unclicked@example.com"),
    answers,
  };
  const folder = path.join(KEPT, version);
  // Fails if the folder exists: what a release stored is never written again.
  mkdirSync(folder);
  await writeBackup(world.ctx.db, path.join(folder, "ledger.backup"));
  writeFileSync(path.join(folder, "facts.json"), `${JSON.stringify(facts)}\n`);
});
