import path from "node:path";
import { freePort } from "@/scripts/postgres.js";
import { root, run } from "@/scripts/run.js";
import SHIPMENT from "@/templates/shipment-status/sample.json";
import { median, rateOf, repeat, report, whole } from "../rig/measure";
import { type Caller, callerOf, expectStatus, startNode, startServer } from "../rig/product";
import { createDatabase, enqueue, notice, type Rig, settingsFor } from "../rig/rig";

const NEXT = path.join(root, "node_modules/next/dist/bin/next");
const BASELINE = path.join(root, "bench/baseline");
const SINGLES = 2000;

function singleRate(call: Caller, route: string, round: number): Promise<number> {
  return rateOf(SINGLES, 32, (number) =>
    expectStatus(202, call("POST", route, notice(number), `single-${round}-${number}`)),
  );
}

export async function intake(rig: Rig): Promise<void> {
  const ledger = await createDatabase(rig);
  const server = await startServer(ledger.url, settingsFor(rig));
  const byBatch = median(await repeat(3, (round) => enqueue(server.call, 10_000, round * 10_000)));
  report("intake by batch", `${whole(byBatch)} messages/s`, "3,000", byBatch >= 3000);

  await ledger.sql`create table baseline (id bigserial primary key, key text unique, message jsonb)`;
  const env = { NEXT_TELEMETRY_DISABLED: "1" };
  // Turbopack would build the product's instrumentation and proxy into it.
  run(process.execPath, [NEXT, "build", "--webpack", BASELINE], env, { quiet: true });
  const port = await freePort();
  const baseline = await startNode(
    [NEXT, "start", BASELINE, "-H", "127.0.0.1", "-p", String(port)],
    { ...env, DATABASE_URL: ledger.url },
    "Ready",
  );
  const callBaseline = callerOf(port);
  const rounds = await repeat(4, async (round) => ({
    ours: await singleRate(server.call, "/messages", round),
    plain: await singleRate(callBaseline, "/api/insert", round),
  }));
  // The first round warms both up.
  const [ours, plain] = [
    median(rounds.slice(1).map((round) => round.ours)),
    median(rounds.slice(1).map((round) => round.plain)),
  ];
  report(
    "intake singly",
    `${whole(ours)}/s against a one-insert route handler's ${whole(plain)}/s: ${whole((100 * ours) / plain)}%`,
    "70%",
    ours >= 0.7 * plain,
  );
  await Promise.all([server.stop(), baseline.stop("SIGKILL")]);
  await ledger.drop();
}

export async function burst(rig: Rig): Promise<void> {
  const ledger = await createDatabase(rig);
  const server = await startServer(ledger.url, settingsFor(rig));
  let sent = 0;
  const atOnce = (route: string, bodyOf: (address: string) => object): Promise<number> =>
    rateOf(SINGLES, 300, () => {
      const name = `p${sent++}`;
      return expectStatus(202, server.call("POST", route, bodyOf(`${name}@example.com`), name));
    });
  const [, ...rounds] = await repeat(4, async () => ({
    templated: await atOnce("/messages", (to) => ({
      stream: "shipment",
      to,
      template: "shipment-status",
      data: SHIPMENT,
    })),
    ready: await atOnce("/messages", (to) => ({ ...notice(0), to })),
    signUps: await atOnce("/verifications", (email) => ({ accountId: email, email })),
  }));
  const medianOf = (kind: keyof (typeof rounds)[number]): number => median(rounds.map((round) => round[kind]));
  const signUps = medianOf("signUps");
  for (const [what, notices] of [
    ["from a template, as a sign-up's mail is", medianOf("templated")],
    ["with ready HTML", medianOf("ready")],
  ] as const) {
    const figure = `${whole(signUps)}/s against ${whole(notices)}/s: ${whole((100 * signUps) / notices)}%`;
    report(`sign-ups, 300 at once, against single notices ${what}`, figure, "60%", signUps >= 0.6 * notices);
  }
  await server.stop();
  await ledger.drop();
}
