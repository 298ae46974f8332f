import { setTimeout as sleep } from "node:timers/promises";
import { startFake } from "@/lib/providers/fake/server";
import { now, percentile, report, until, whole } from "../rig/measure";
import { API_KEY, expectStatus, peakMegabytes, type Server, startServer } from "../rig/product";
import { createDatabase, enqueue, type Rig } from "../rig/rig";

const ROWS = 100_000;
const BLOCKED = 200;

async function importRows({ url }: Server): Promise<string> {
  const rows = Array.from({ length: ROWS }, (_, index) => `Person ${index},person${index}@example.com,bounce`);
  const headers = { authorization: `Bearer ${API_KEY}` };
  const body = ["Name,Email,Reason", ...rows].join("\n");
  const answer = await fetch(`${url}/api/v1/suppressions/import`, { method: "POST", headers, body });
  const { id, added } = await answer.json();
  if (added !== ROWS) throw new Error(`The import added ${added} rows.`);
  return id;
}

/** How long each sign-up takes to be answered, at ten a second, until `work` ends. */
async function signUpsDuring({ call }: Server, work: Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  while (await Promise.race([work.then(() => false), sleep(100, true)])) {
    const [start, accountId] = [now(), crypto.randomUUID()];
    await expectStatus(202, call("POST", "/verifications", { accountId, email: `${accountId}@example.org` }));
    times.push(now() - start);
  }
  return times;
}

/** On a server of its own, so that the peak is this file's. */
async function unclosedQuote(databaseUrl: string, settings: object): Promise<void> {
  const server = await startServer(databaseUrl, settings);
  const row = "person@example.com,bounce\n";
  const body = `email,reason\n"${row.repeat((95 * 1024 * 1024) / row.length)}`;
  const headers = { authorization: `Bearer ${API_KEY}` };
  const before = peakMegabytes(server);
  const { status } = await fetch(`${server.url}/api/v1/suppressions/import`, { method: "POST", headers, body });
  if (status !== 422) throw new Error(`The import answered ${status}.`);
  const peak = peakMegabytes(server);
  report("an unclosed quote in 95 MB", `peak ${whole(peak)} MB, from ${whole(before)} MB`, "600 MB", peak <= 600);
  await server.stop();
}

/** A wrong import, and its undo. The provider is the fake, since it must keep a suppression list. */
export async function suppressions(rig: Rig): Promise<void> {
  const [ledger, fake] = [await createDatabase(rig), await startFake()];
  const server = await startServer(ledger.url, { providers: { main: fake.settings } }, { worker: true });
  const usual = await signUpsDuring(server, sleep(5000));

  const start = now();
  const importing = importRows(server);
  const meanwhile = await signUpsDuring(server, importing);
  const rate = (ROWS * 1000) / (now() - start);
  report("an import of 100,000 rows", `${whole(rate)} rows/s`, "10,000", rate >= 10_000);
  const [slow, usuallySlow] = [percentile(meanwhile, 0.95), percentile(usual, 0.95)];
  report(
    "sign-ups meanwhile",
    `95% within ${whole(slow)} ms, against ${whole(usuallySlow)} ms before`,
    "250 ms",
    slow <= 250,
  );

  await enqueue(server.call, BLOCKED, ROWS - BLOCKED);
  const undoneAt = now();
  await expectStatus(202, server.call("POST", `/suppression-imports/${await importing}/undo`, { retry: true }));
  const answered = (now() - undoneAt) / 1000;
  await until("the blocked mail", () => fake.mailbox.filter(({ to }) => to.startsWith("person")).length === BLOCKED);
  const seconds = (now() - undoneAt) / 1000;
  const figure = `answered in ${answered.toFixed(1)} s; the ${BLOCKED} messages that it blocked arrived after ${seconds.toFixed(1)} s`;
  report("its undo", figure, "60 s", seconds <= 60);
  await server.stop();
  await unclosedQuote(ledger.url, { providers: { main: fake.settings } });
  await fake.close();
  await ledger.drop();
}
