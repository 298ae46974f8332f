import { once } from "node:events";
import { connect } from "node:net";
import MailComposer from "nodemailer/lib/mail-composer";
import { freePort } from "@/scripts/postgres.js";
import { median, rateOf, repeat, report, whole } from "../rig/measure";
import { API_KEY, expectStatus, startServer } from "../rig/product";
import { createDatabase, notice, type Rig, settingsFor } from "../rig/rig";

const MAILS = 2000;
const CONNECTIONS = 32;
const FROM = "shop@example.com";

interface Client {
  send(to: string, mail: string): Promise<void>;
  close(): void;
}

/** As bare as the HTTP client beside it, since both share the server's cores. It waits for each reply, as most do. */
async function signedIn(port: number): Promise<Client> {
  const socket = connect(port, "127.0.0.1").setNoDelay().setEncoding("latin1");
  async function expectReply(code: number, line?: string): Promise<void> {
    if (line) socket.write(`${line}\r\n`);
    let reply = "";
    while (!/^\d{3} .*\r\n/m.test(reply)) reply += (await once(socket, "data"))[0];
    if (!reply.startsWith(`${code}`)) throw new Error(`Expected ${code}, got ${reply}`);
  }
  await expectReply(220);
  await expectReply(250, "EHLO bench.test");
  await expectReply(235, `AUTH PLAIN ${btoa(`\0shipment\0${API_KEY}`)}`);
  return {
    async send(to, mail) {
      await expectReply(250, `MAIL FROM:<${FROM}>`);
      await expectReply(250, `RCPT TO:<${to}>`);
      await expectReply(354, "DATA");
      await expectReply(250, `${mail}.`);
    },
    close: () => socket.end(),
  };
}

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
      const client = idle.pop() as Client;
      await client.send(notice(number).to, mails[number] ?? "");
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
