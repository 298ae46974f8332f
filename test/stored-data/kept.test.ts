import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { DAY } from "@/lib/base/clock";
import { browser } from "../support/people";
import { receiverForTest } from "../support/receiver";
import { worldForTest } from "../support/world";
import { KEPT, NOTICE, settingsFor } from "./kept";

describe.each(readdirSync(KEPT))("data stored by %s", (release) => {
  const facts = JSON.parse(readFileSync(path.join(KEPT, release, "facts.json"), "utf8"));

  test.each([
    ["Postgres", false],
    ["the embedded database", true],
  ])("opens whole on %s, and still works", async (_, embedded) => {
    const backup = path.join(KEPT, release, "ledger.backup");
    const world = await worldForTest({ embedded, backup, settings: settingsFor(await receiverForTest()) });
    world.clock.advance(facts.now - world.clock.now());

    const migrations = await world.rows("select number, hash from migrations order by number");
    expect(migrations.slice(0, facts.migrations.length), "a released migration was edited").toEqual(facts.migrations);
    if (embedded) {
      const [{ server_version }] = await world.rows("show server_version");
      expect(server_version.split(".")[0], "this PGlite cannot open that release's folder").toBe(facts.embeddedMajor);
    }
    // Later versions may add fields, and may change or drop none.
    for (const [route, answer] of Object.entries(facts.answers))
      expect((await world.get(route)).body, route).toMatchObject(answer);

    const everything = (await world.get("/messages?limit=500")).body.items;
    expect((await world.get("/messages?limit=500&domain=example.com")).body.items).toEqual(everything);

    const again = { stream: "shipment", to: "ann@example.com", ...NOTICE };
    const replay = await world.post("/messages", again, { "idempotency-key": "kept-key" });
    expect(replay.headers.get("idempotent-replayed")).toBe("true");
    expect((await world.send("Blocked@example.com", {}, "a-new-key")).reason).toBe("suppressed");
    expect((await world.get("/messages?accountId=account-ann&reference=order-1")).body.items).toHaveLength(2);
    expect((await browser(world).signIn("oncall@team.example")).status).toBe(200);
    expect((await world.call("GET", "/signals", undefined, { authorization: `Bearer ${facts.apiKey}` })).status).toBe(
      200,
    );
    expect((await world.post("/verifications/confirm", { token: facts.liveToken })).body).toMatchObject({
      status: "verified",
      email: "unclicked@example.com",
    });
    world.clock.advance(DAY);
    await world.dispatch();
    expect(world.fake.mailbox).toMatchObject([{ to: "waiting@example.com", subject: "Kept waiting" }]);
  });
});
