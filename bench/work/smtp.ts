import MailComposer from "nodemailer/lib/mail-composer";
import { freePort } from "@/scripts/postgres.js";
import { median, rateOf, repeat, report, whole } from "../rig/measure";
import { expectStatus, startServer } from "../rig/product";
import { createDatabase, notice, type Rig, settingsFor } from "../rig/rig";
import { FROM, type SmtpClient, signedIn } from "../rig/smtp-client";

const MAILS = 2000;
const CONNECTIONS = 32;

async function written(number: number): Promise<string> {
  const raw = await new MailComposer({ ...notice(number), from: FROM }).compile().build();
  return raw.toString().replace(/^\./gm, "..");
}

export async function smtp(rig: Rig): Promise<void> {
  const [ledger, port] = [await createDatabase(rig), await freePort()];
  const server = await startServer(ledger.url, { ...settingsFor(rig), smtp: { port } });
  const idle = await Promise.all(Array.from({ length: CONNECTIONS }, () => signedIn(port)));
  // The first round warms both up.
  const [, ...rounds] = await repeat(4, async (round) => {
    const mails = await repeat(MAILS, written);
    const bySmtp = await rateOf(MAILS, CONNECTIONS, async (number) => {
      const client = idle.pop() as SmtpClient;
      await client.send([notice(number).to], mails[number] ?? "");
      idle.push(client);
    });
    const byJson = await rateOf(MAILS, CONNECTIONS, (number) =>
      expectStatus(202, server.call("POST", "/messages", notice(number), `single-${round}-${number}`)),
    );
    return { bySmtp, byJson };
  });
  const [stored] = await ledger.sql`select count(*)::int from messages`;
  if (stored?.count !== MAILS * 8) throw new Error(`${stored?.count} messages were stored, of ${MAILS * 8}.`);
  const [bySmtp, byJson] = [median(rounds.map((round) => round.bySmtp)), median(rounds.map((round) => round.byJson))];
  const figure = `${whole(bySmtp)}/s against single JSON requests' ${whole(byJson)}/s: ${whole((100 * bySmtp) / byJson)}%`;
  report("intake by SMTP", figure, "50%", bySmtp >= 0.5 * byJson);
  for (const client of idle) client.close();
  await server.stop();
  await ledger.drop();
}
