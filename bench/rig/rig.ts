import postgres from "postgres";
import { rateOf, until } from "./measure";
import { type Caller, expectStatus, startServer } from "./product";
import type { BenchProvider } from "./provider";

export interface Ledger {
  name: string;
  url: string;
  sql: postgres.Sql;
  drop(): Promise<void>;
}

export interface Rig {
  serverUrl: string;
  provider: BenchProvider;
  /** Without it, no measurement shares the machine with a purge. */
  retention?: { content: string; records?: string };
}

let databases = 0;

/** A new database: empty, or a copy of one that nothing is connected to. */
export async function createDatabase({ serverUrl }: Pick<Rig, "serverUrl">, template?: Ledger): Promise<Ledger> {
  const name = `bench_${++databases}`;
  const asAdmin = async (statement: string): Promise<void> => {
    const admin = postgres(serverUrl, { max: 1 });
    await admin.unsafe(statement);
    // So that no measurement pays for writing out what was done before it.
    await admin`checkpoint`.finally(() => admin.end());
  };
  await asAdmin(`create database ${name} ${template ? `template ${template.name}` : ""}`);
  const url = new URL(name, serverUrl).href;
  const sql = postgres(url, { max: 1, idle_timeout: 1, onnotice: () => undefined });
  return { name, url, sql, drop: () => sql.end().then(() => asAdmin(`drop database ${name} with (force)`)) };
}

export function settingsFor({ provider, retention = { content: "90d" } }: Rig, extra: object = {}): object {
  return {
    providers: { main: { type: "infrai", apiKey: "bench-key", baseUrl: provider.url, concurrency: 256, ...extra } },
    retention,
  };
}

const PARAGRAPH = "<p>Your parcel has left our warehouse and is on its way to you.</p>";

/** About 1.5 KB. */
export function notice(number: number): { stream: string; to: string; subject: string; html: string } {
  return {
    stream: "shipment",
    to: `person${number}@example.com`,
    subject: `Shipment ${number} is on its way`,
    html: PARAGRAPH.repeat(21),
  };
}

/** Posts notices by the batch route, and gives the rate. */
export async function enqueue(call: Caller, count: number, first = 0): Promise<number> {
  const batches = Math.ceil(count / 1000);
  const rate = await rateOf(batches, 2, async (batch) => {
    const numbers = Array.from(
      { length: Math.min(1000, count - batch * 1000) },
      (_, index) => first + batch * 1000 + index,
    );
    const messages = numbers.map((number) => ({ idempotencyKey: `notice-${number}`, ...notice(number) }));
    const { text } = await expectStatus(200, call("POST", "/messages/batch", { messages }));
    if (text.includes('"error"')) throw new Error(`A batch was not taken whole: ${text.slice(0, 300)}`);
  });
  return (rate * count) / batches;
}

/** A ledger with notices waiting, and nothing connected to it. */
export async function queuedLedger(rig: Rig, count: number): Promise<Ledger> {
  const ledger = await createDatabase(rig);
  const server = await startServer(ledger.url, settingsFor(rig));
  await enqueue(server.call, count);
  await server.stop();
  return ledger;
}

/** Waits until the provider has accepted `count`, and the ledger has recorded it. */
export async function untilSent({ provider }: Rig, { sql }: Ledger, count: number): Promise<void> {
  await until(`${count} acceptances`, async () => (await provider.tally()).accepted >= count);
  await until(
    "the ledger",
    async () => (await sql`select from deliveries where state = 'sending' limit 1`).length === 0,
    { everyMs: 5 },
  );
}
