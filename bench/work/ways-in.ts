import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import path from "node:path";
import MailComposer from "nodemailer/lib/mail-composer";
import { freePort } from "@/scripts/postgres.js";
import { root } from "@/scripts/run.js";
import { realMail } from "@/test/support/real-mail";
import { median, rateOf, repeat, report, whole } from "../rig/measure";
import { type Caller, expectStatus, scratch, startServer } from "../rig/product";
import { createDatabase, notice, type Rig, settingsFor } from "../rig/rig";
import { FROM, type SmtpClient, signedIn } from "../rig/smtp-client";

const CONNECTIONS = 32;
const BATCH = 100;
/** The first warms the server up. */
const ROUNDS = 4;

type Mail = ReturnType<typeof notice>;
/** Hands in the mails, and gives the rate. */
type Way = (mails: Mail[]) => Promise<number>;

const singly = <T>(items: T[], handIn: (item: T) => Promise<unknown>): Promise<number> =>
  rateOf(items.length, CONNECTIONS, (index) => handIn(items[index] as T));

async function written(mail: Mail): Promise<Buffer> {
  const raw = await new MailComposer({ ...mail, from: FROM }).compile().build();
  return Buffer.from(raw.toString().replace(/^\./gm, ".."));
}

const asResend = ({ stream, ...mail }: Mail): object => ({ ...mail, from: FROM });

function waysOf(call: Caller, idle: SmtpClient[]): Record<string, Way> {
  const post = (status: number, route: string, body: object): Promise<unknown> =>
    expectStatus(status, call("POST", route, body, crypto.randomUUID()));
  return {
    JSON: (mails) => singly(mails, (mail) => post(202, "/messages", mail)),
    "JSON batches": async (mails) => {
      const keyed = mails.map((mail) => ({ ...mail, idempotencyKey: crypto.randomUUID() }));
      const postNext = (): Promise<unknown> => post(200, "/messages/batch", { messages: keyed.splice(0, BATCH) });
      return BATCH * (await rateOf(mails.length / BATCH, 2, postNext));
    },
    SMTP: async (mails) =>
      singly(await Promise.all(mails.map(async (mail) => ({ ...mail, raw: await written(mail) }))), async (mail) => {
        const client = idle.pop() as SmtpClient;
        await client.send([mail.to], mail.raw);
        idle.push(client);
      }),
    verification: (mails) => singly(mails, ({ to }) => post(202, "/verifications", { accountId: to, email: to })),
    "Resend's shape": (mails) =>
      singly(mails, (mail) => expectStatus(200, call("POST", "/api/resend/emails", asResend(mail)))),
    "Resend's shape with a key": (mails) => singly(mails, (mail) => post(200, "/api/resend/emails", asResend(mail))),
  };
}

/** The built-in templates, with this mail for a verification's. */
function templatesWith({ html }: Mail): string {
  const folder = mkdtempSync(path.join(scratch, "templates-"));
  cpSync(path.join(root, "templates"), folder, { recursive: true });
  writeFileSync(path.join(folder, "verification/en.html.liquid"), `{% raw %}${html}{% endraw %}{{ link }}`);
  return folder;
}

async function measure(rig: Rig, size: string, count: number, mail: (number: number) => Mail): Promise<void> {
  const [ledger, port] = [await createDatabase(rig), await freePort()];
  const settings = { ...settingsFor(rig), smtp: { port }, templates: templatesWith(mail(0)) };
  const server = await startServer(ledger.url, settings);
  const idle = await Promise.all(Array.from({ length: CONNECTIONS }, () => signedIn(port)));
  const ways = Object.entries(waysOf(server.call, idle)).map(([name, way]) => ({ name, way, rates: [] as number[] }));
  let made = 0;
  await repeat(ROUNDS, async () => {
    for (const { way, rates } of ways) rates.push(await way(Array.from({ length: count }, () => mail(made++))));
  });
  const [stored] = await ledger.sql`select count(*)::int from messages`;
  if (stored?.count !== made) throw new Error(`${stored?.count} messages were stored, of ${made}.`);

  const byJson = median(ways[0]?.rates.slice(1) ?? []);
  for (const { name, rates } of ways) {
    const rate = median(rates.slice(1));
    const figure = `${whole(rate)}/s, ${whole((100 * rate) / byJson)}% of single JSON requests`;
    report(`intake of ${size} by ${name}`, figure, "50%", rate >= 0.5 * byJson);
  }
  for (const client of idle) client.close();
  await server.stop();
  await ledger.drop();
}

export async function waysIn(rig: Rig): Promise<void> {
  await measure(rig, "1.5 KB", 1000, notice);
  await measure(rig, "40 KB", 300, realMail);
}
