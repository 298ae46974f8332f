import { expect, onTestFinished, test } from "vitest";
import { freePort } from "@/scripts/postgres.js";
import { ANN, dial, idIn, mailWith, signedIn } from "@/test/doors/support";
import { createDatabase, testSecret } from "@/test/support/database";
import { farEndForTest } from "@/test/support/far-end";
import { EVENTUALLY, launchServer } from "@/test/support/processes";

test("kill -9 after a 250 loses no mail, and SIGTERM lets one that has begun finish", async () => {
  const [database, farEnd, port] = [await createDatabase(), await farEndForTest(), await freePort()];
  onTestFinished(database.drop);
  const options = {
    env: { DATABASE_URL: database.url, SENDLEDGER_SECRET: testSecret(), SENDLEDGER_SMTP_PORT: `${port}` },
    settings: { from: "shop@example.com", providers: { relay: { type: "smtp", url: farEnd.url } } },
  };
  const killed = await launchServer(["serve", "--no-worker"], options);
  const clients = await Promise.all(Array.from({ length: 8 }, () => signedIn(port)));
  const queued = [];
  await Promise.all(
    clients.map(async (client, lane) => {
      client.socket.on("error", () => undefined);
      for (let number = 0; ; number++) {
        if (!(await client.send(mailWith("", `${lane}-${number}`))).startsWith("250")) return;
        if (queued.push(`${lane}-${number}`) === 40) killed.stop("SIGKILL");
      }
    }),
  );
  await killed.closed;
  expect(queued.length).toBeGreaterThanOrEqual(40);

  const server = await launchServer(["serve"], options);
  const arrived = () => farEnd.mails.map(({ text }) => text.trim());
  await expect.poll(arrived, EVENTUALLY).toEqual(expect.arrayContaining(queued));
  expect(new Set(arrived()).size).toBe(arrived().length);

  const [idle, busy] = [await signedIn(port), await signedIn(port)];
  await busy.say("MAIL FROM:<shop@example.com>");
  const stopped = server.stop();
  expect(await idle.hear()).toMatch(/^421 4\.3\.2 /);
  await expect(dial(port)).rejects.toThrow(/ECONNREFUSED/);
  await busy.say(`RCPT TO:<${ANN}>`);
  await busy.say("DATA");
  expect(idIn(await busy.say("Subject: Last\r\n\r\nHello\r\n."))).toHaveLength(36);
  expect(await busy.say("QUIT")).toMatch(/^221 /);
  expect((await stopped).code).toBe(0);
});
