import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import MailComposer from "nodemailer/lib/mail-composer";
import { freePort } from "@/scripts/postgres.js";
import { now, report, until, whole } from "../rig/measure";
import { expectStatus, peakMegabytes, type Server, startServer } from "../rig/product";
import { createDatabase, type Rig, settingsFor } from "../rig/rig";
import { FROM, signedIn } from "../rig/smtp-client";

interface Case {
  work: string;
  clients: number;
  recipients: number;
  fileBytes: number;
  /** Further clients, which send the same mail first and never end it. */
  stalled?: number;
}

const CASES: Case[] = [
  { work: "8 mails of a 0.9 MB file to 50 blind copies each", clients: 8, recipients: 50, fileBytes: 900_000 },
  { work: "8 mails of 9.6 MB behind 8 that stall", clients: 8, recipients: 1, fileBytes: 7_000_000, stalled: 8 },
  { work: "24 mails of 9.6 MB", clients: 24, recipients: 1, fileBytes: 7_000_000 },
];

/** Signs people up, ten a second, until `work` ends. Gives the longest wait for an answer. */
async function longestSignUpDuring({ call }: Server, work: Promise<unknown>): Promise<number> {
  const ended = work.then(() => true);
  let longest = 0;
  for (let number = 0; !(await Promise.race([ended, sleep(100, false)])); number++) {
    const askedAt = now();
    await expectStatus(
      202,
      call("POST", "/verifications", { accountId: `${number}`, email: `n${number}@timed.example` }),
    );
    longest = Math.max(longest, now() - askedAt);
  }
  return longest;
}

/** One process takes the mail and sends it on. */
async function measure(rig: Rig, { work, clients, recipients, fileBytes, stalled = 0 }: Case): Promise<void> {
  const [ledger, port] = [await createDatabase(rig), await freePort()];
  await rig.provider.begin({ latencyMs: 20 });
  const server = await startServer(ledger.url, { ...settingsFor(rig), smtp: { port } }, { worker: true });
  const attachments = [{ filename: "scan.pdf", content: randomBytes(fileBytes) }];
  const composer = new MailComposer({
    from: FROM,
    to: "undisclosed-recipients:;",
    subject: "Scan",
    text: "Hello",
    attachments,
  });
  const mail = await composer.compile().build();
  const all = await Promise.all(Array.from({ length: clients + stalled }, () => signedIn(port)));
  const envelopeOf = (client: number): string[] =>
    Array.from({ length: recipients }, (_, index) => `person${client}-${index}@example.com`);
  await Promise.all(all.slice(clients).map((client) => client.stall(envelopeOf(clients), mail)));

  const isUnsent = async (): Promise<boolean> =>
    (await ledger.sql`select from deliveries where stream = 'shipment' and evidence is null limit 1`).length > 0;
  const sent = Promise.all(all.slice(0, clients).map((client, index) => client.send(envelopeOf(index), mail))).then(
    () => until("the mail", async () => !(await isUnsent()), { everyMs: 200 }),
  );
  const longest = await longestSignUpDuring(server, sent);
  const peak = peakMegabytes(server);
  const [stored] = await ledger.sql`select sum(octet_length(sealed))::float8 / 1e6 as megabytes
    from (select sealed from contents union all select sealed from bodies) stored`;
  const figure = `peak ${whole(peak)} MB, ${whole(stored?.megabytes)} MB stored, the slowest sign-up ${whole(longest)} ms`;
  report(`by SMTP, ${work}`, figure, "under 600 MB and 1 s", peak < 600 && longest < 1000);
  for (const client of all) client.close();
  await server.stop();
  await ledger.drop();
}

export async function smtpMemory(rig: Rig): Promise<void> {
  for (const one of CASES) await measure(rig, one);
}
