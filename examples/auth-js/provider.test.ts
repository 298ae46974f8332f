import { Auth } from "@auth/core";
import { Sendledger } from "sendledger-sdk";
import { expect, test } from "vitest";
import { listenForTest } from "@/test/support/listen";
import { keyWith } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";
import { sendledgerProvider } from "./provider";

function memoryAdapter() {
  const tokens = new Map();
  return {
    createVerificationToken: (row) => void tokens.set(row.token, row),
    useVerificationToken: ({ token }) => tokens.get(token) ?? null,
    getUserByEmail: () => null,
    createUser: (user) => user,
  };
}

test("Auth.js signs in by a link that got through a failure, and answers the same at the cap", async () => {
  const streams = { "sign-in": { secret: true, perRecipient: { max: 1, per: "1h" } } };
  const world = await worldForTest({ settings: { streams } });
  const ledger = new Sendledger({ url: await listenForTest(world.fetch), apiKey: (await keyWith(world, "send")).key });
  const config = {
    providers: [sendledgerProvider(ledger)],
    adapter: memoryAdapter(),
    session: { strategy: "jwt" },
    secret: "a secret for tests and nothing else",
    trustHost: true,
  };
  const visit = (url, init = {}) => Auth(new Request(new URL(url, "http://app.test"), init), config);
  const cookiesOf = ({ headers }) => ({
    cookie: headers
      .getSetCookie()
      .map((line) => line.split(";")[0])
      .join("; "),
  });
  const csrf = await visit("/auth/csrf");
  const body = new URLSearchParams({ ...(await csrf.json()), email: "flaky@example.com" });
  for (let asked = 0; asked < 2; asked++) {
    const answer = await visit("/auth/signin/sendledger", { method: "POST", headers: cookiesOf(csrf), body });
    expect(answer.headers.get("location")).toContain("/auth/verify-request");
  }

  await world.drain();
  expect([world.fake.requests.length, world.fake.mailbox.length]).toEqual([3, 1]);
  const signedIn = await visit(/http\S+/.exec(world.fake.mailbox[0].text)[0]);
  const session = await visit("/auth/session", { headers: cookiesOf(signedIn) });
  expect(await session.json()).toMatchObject({ user: { email: "flaky@example.com" } });
});
