import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import postgres from "postgres";
import { startFake } from "../../lib/providers/fake/server";
import { freePort } from "../../scripts/postgres.js";
import { apiCaller, spawnProduct } from "../../test/support/spawn";

export const API_KEY = "an-api-key-for-tests-and-nothing-else";
export const ADMIN = { email: "admin@team.example", password: "a long enough password" };

export interface ProductOptions {
  /** Laid over the defaults. Without `providers`, there is one, `main`, which is the fake. */
  settings?: Record<string, unknown>;
  /** More providers, after `main`. */
  providers?: Record<string, unknown>;
  /** Laid over the defaults. `undefined` takes one away. */
  env?: Record<string, string | undefined>;
  /** Default `serve`. */
  command?: string;
}

/** A ledger that is migrated already, once the global set-up has named its template. */
export async function createDatabase() {
  const name = `e2e_${randomBytes(6).toString("hex")}`;
  const server = postgres(process.env.TEST_DATABASE_URL, { max: 1 });
  await server`create database ${server(name)} template ${server(process.env.TEMPLATE_DATABASE ?? "template1")}`.finally(
    () => server.end(),
  );
  return new URL(name, process.env.TEST_DATABASE_URL).href;
}

/** The built product on a database of its own, and a fake provider in this process, whose logs give the verdicts. */
export async function startProduct({ settings, providers, env, command = "serve" }: ProductOptions = {}) {
  const [fake, port] = [await startFake(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const folder = mkdtempSync(path.join(tmpdir(), "sendledger-e2e-"));
  const server = spawnProduct([command], {
    cwd: folder,
    settings: {
      from: "Example <no-reply@example.com>",
      providers: { main: fake.settings, ...providers },
      reconciler: { every: "1s", requestsPerSecond: 1000 },
      ...settings,
    },
    env: {
      PORT: String(port),
      DATABASE_URL: await createDatabase(),
      SENDLEDGER_URL: url,
      SENDLEDGER_SECRET: "a-secret-for-tests-and-nothing-else",
      SENDLEDGER_API_KEY: API_KEY,
      SENDLEDGER_ADMIN_EMAIL: ADMIN.email,
      SENDLEDGER_ADMIN_PASSWORD: ADMIN.password,
      ...env,
    },
  });
  await server.printed(/Sendledger is at/);
  const call = apiCaller(url, API_KEY);

  async function succeed(method, route, body?, headers?) {
    const answer = await call(method, route, body, headers);
    if (answer.status >= 300) throw new Error(`${route} answered ${answer.status}: ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  return {
    url,
    fake,
    /** Its working directory, where `templates/` is read from. */
    folder,
    output: server.output,
    call,
    /** These two give the body, and throw on a refusal. */
    get: (route) => succeed("GET", route),
    post: (route, body = {}, headers?) => succeed("POST", route, body, headers),

    /** Posts a shipment notice to each address, and gives the messages. */
    async notify(addresses: string[], content: object = { subject: "Shipped", text: "Your parcel is on its way." }) {
      const messages = addresses.map((to) => ({
        idempotencyKey: crypto.randomUUID(),
        stream: "shipment",
        to,
        ...content,
      }));
      return (await succeed("POST", "/messages/batch", { messages })).items.map((item) => item.message);
    },

    /** How many messages are in each state that holds any. */
    async states() {
      const { byState } = await succeed("GET", "/message-counts");
      return Object.fromEntries(Object.entries(byState).filter(([, count]) => count > 0));
    },

    /** Adds a user, and gives what they sign in with. */
    async addUser(role: string, name = `The ${role}`) {
      const login = { email: `${name.replaceAll(" ", "-")}@team.example`, password: ADMIN.password };
      const { setupUrl } = await succeed("POST", "/users", { name, email: login.email, role });
      const token = new URL(setupUrl).searchParams.get("token");
      await succeed("POST", "/api/auth/setup", { token, password: login.password }, { authorization: "", origin: url });
      return login;
    },

    async stop() {
      await server.stop("SIGKILL");
      await fake.close();
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export type Product = Awaited<ReturnType<typeof startProduct>>;
