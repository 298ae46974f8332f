import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { watchedWorld } from "@/test/support/alerts";
import { readAll } from "@/test/support/lists";
import { seededRandom } from "@/test/support/random";

const DOMAINS = ["example.com", "example.net", "example.org"];

/** Each fault, with the troubles and the words that may blame it. */
const FAULTS = {
  outage: { answer: () => ({ kind: "unavailable" }), kinds: ["outage", "failing"], words: /is down|keeps failing/ },
  key: { answer: () => ({ kind: "auth" }), kinds: ["credentials"], words: /refuses our key/ },
  deferrals: {
    answer: ({ to }) => !to.endsWith(".com") && { kind: "defer" },
    kinds: ["domain"],
    words: /mail server|fare better/,
  },
  sender: {
    answer: ({ from }) => from.includes("news") && { kind: "unverified_sender" },
    kinds: ["sender_held"],
    words: /refuses their sender|refused mail from/,
  },
  malformed: { answer: ({ to }) => to.endsWith(".org") && { kind: "invalid_request" }, kinds: [] },
  pausedProvider: { pause: "/providers/main", kinds: ["provider_paused"], words: /paused the provider/ },
  pausedApp: { pause: "/apps/default", kinds: ["app_paused"], words: /paused the app/ },
};

async function peopleBehind(world, path) {
  const rows = await readAll(world, "/messages", Object.fromEntries(new URL(path, "http://ledger.test").searchParams));
  return rows.length;
}

test.each([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12])("mixed incident %i is told truly", async (seed) => {
  const random = seededRandom(seed);
  const planted = Object.keys(FAULTS).filter(() => random() < 0.25);
  const faults = planted.map((name) => FAULTS[name]);
  const world = await watchedWorld({
    fakes: { main: { type: "smtp" } },
    alerts: { backlogAfter: "2m", providerHeldFor: "1m" },
  });
  world.fake.respond((request) => faults.map(({ answer }) => answer?.(request)).find(Boolean));
  for (let n = 0; n < 42; n++)
    await world.send(`person${n}@${DOMAINS[n % 3]}`, n % 7 ? {} : { from: "news@shop.example" });
  for (const domain of DOMAINS) await world.verify(`new@${domain}`);
  await world.dispatch();
  for (const { pause } of faults) if (pause) await world.post(`${pause}/pause`);
  await world.drain(4 * MINUTE);
  await world.live(15_000);

  const troubles = (await world.get("/troubles")).body.items;
  const alerts = await world.alerts("state=firing");
  expect(troubles.length === 0, "green only when nothing is wrong").toBe(planted.length === 0);

  const said = [...troubles.map(({ detail }) => detail), ...alerts.map(({ summary }) => summary)].join("\n");
  for (const [name, { kinds, words }] of Object.entries(FAULTS)) {
    if (planted.includes(name)) continue;
    expect(
      troubles.filter(({ kind }) => kinds.includes(kind)),
      `${planted} blamed on ${name}`,
    ).toEqual([]);
    if (words) expect(said, `${planted} blamed on ${name}`).not.toMatch(words);
  }
  expect(troubles.filter(({ subject }) => subject === "example.com")).toEqual([]);

  // Each person has one message here.
  for (const { kind, people, path } of troubles)
    if (people > 0 && path) expect(await peopleBehind(world, path), kind).toBe(people);
  for (const { rule, summary, path } of alerts) {
    const [, people] = /(\d+) (?:person|people)/.exec(summary) ?? [];
    if (people) expect((await world.rowsBehind(`http://ledger.test${path}`)).length, rule).toBe(Number(people));
  }
});
