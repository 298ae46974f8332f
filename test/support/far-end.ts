import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";

const refusal = (reply) =>
  reply && Object.assign(new Error(reply.slice(4)), { responseCode: Number(reply.slice(0, 3)) });

/**
 * A real SMTP server that keeps what it is sent, until the running test ends. `answers` holds the next replies to RCPT
 * for an address, and `afterData` the next to the mail itself, where "drop" takes it and says nothing.
 */
export async function farEndForTest() {
  const farEnd = { url: "", mails: [], answers: {}, afterData: [] };
  const server = new SMTPServer({
    authOptional: true,
    disabledCommands: ["STARTTLS"],
    disableReverseLookup: true,
    closeTimeout: 1,
    onRcptTo: ({ address }, _, done) => done(refusal(farEnd.answers[address]?.shift())),
    async onData(stream, { id, envelope }, done) {
      const [raw, answer] = [await buffer(stream), farEnd.afterData.shift()];
      if (answer && answer !== "drop") return done(refusal(answer));
      const mailed = envelope.rcptTo.map(({ address }) => address);
      farEnd.mails.push({ ...(await PostalMime.parse(raw)), mailed, raw: raw.toString() });
      if (!answer) return done();
      for (const connection of server.connections) if (connection.id === id) connection.close();
    },
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  farEnd.url = `smtp://127.0.0.1:${server.server.address().port}`;
  return farEnd;
}
