import { once } from "node:events";
import { connect } from "node:net";
import { API_KEY } from "./product";

export const FROM = "shop@example.com";

export interface SmtpClient {
  send(to: readonly string[], mail: string | Buffer): Promise<void>;
  /** Sends all but the final dot. */
  stall(to: readonly string[], mail: Buffer): Promise<void>;
  close(): void;
}

/** As bare as the HTTP client beside it, since both share the server's cores. It waits for each reply, as most do. */
export async function signedIn(port: number): Promise<SmtpClient> {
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
  async function begin(to: readonly string[], mail: string | Buffer): Promise<void> {
    await expectReply(250, `MAIL FROM:<${FROM}>`);
    for (const address of to) await expectReply(250, `RCPT TO:<${address}>`);
    await expectReply(354, "DATA");
    socket.cork();
    socket.write(mail);
    process.nextTick(() => socket.uncork());
  }
  return {
    async send(to, mail) {
      await begin(to, mail);
      await expectReply(250, ".");
    },
    stall: begin,
    close: () => socket.destroy(),
  };
}
