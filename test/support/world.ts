import { sql } from "drizzle-orm";
import { onTestFinished } from "vitest";
import { query } from "@/db/database";
import { load } from "@/db/dump";
import { openEmbedded } from "@/db/embedded";
import { openPostgres } from "@/db/postgres";
import { FakeClock } from "@/lib/base/clock";
import { createLog } from "@/lib/base/log";
import { poll } from "@/lib/engine/reconcile/poll";
import { sweep } from "@/lib/engine/reconcile/sweep";
import { readBackup } from "@/lib/operations/maintenance/backup";
import { runBulkActions } from "@/lib/operations/review/run-bulk";
import { type FakeOptions, startFake } from "@/lib/providers/fake/server";
import { openRuntime } from "@/lib/runtime/runtime";
import { readEnvironment } from "@/lib/settings/environment";
import { resolveSettings } from "@/lib/settings/settings";
import { routes, serveRoutes } from "./api";
import { createDatabase, testSecret } from "./database";
import { seededRandom } from "./random";
import { withoutRealDns } from "./spawn";

export const API_KEY = "an-api-key-for-tests-and-nothing-else";
export const BASE_URL = "http://ledger.test";

export interface WorldOptions {
  /** Laid over the defaults. Keys under `providers.<name>` are laid over that fake's own settings; null leaves it out. */
  settings?: Record<string, unknown>;
  /** The fakes to start, by provider name. Default: `main`, speaking Infrai. */
  fakes?: Record<string, FakeOptions>;
  env?: Record<string, string>;
  embedded?: boolean;
  /** A file whose rows the ledger starts with, just as they are. */
  backup?: string;
  seed?: number;
  randomFor?: (clock: FakeClock) => () => number;
}

/** The real runtime and API on a real database, with fake providers and a fake clock. No loop runs by itself. */
export async function openWorld(options: WorldOptions = {}) {
  const clock = new FakeClock();
  const started = await Promise.all(
    Object.entries(options.fakes ?? { main: {} }).map(async ([name, fake]) => [
      name,
      await startFake({ clock, ...fake }),
    ]),
  );
  const fakes = Object.fromEntries(started);
  const database = options.embedded ? undefined : await createDatabase({ empty: Boolean(options.backup) });
  const env = {
    DATABASE_URL: database?.url,
    SENDLEDGER_SECRET: testSecret(),
    SENDLEDGER_API_KEY: API_KEY,
    SENDLEDGER_URL: BASE_URL,
    ...options.env,
  };
  const logs = [];
  const runtimes = [];

  /** What each process would find in its settings file. */
  const files = new Map();

  function settingsFrom(written) {
    const providers = Object.fromEntries(
      started
        .filter(([name]) => written.providers?.[name] !== null)
        .map(([name, fake]) => [name, { ...fake.settings, ...written.providers?.[name] }]),
    );
    return resolveSettings(
      withoutRealDns({
        from: "Example <no-reply@example.com>",
        reconciler: { requestsPerSecond: 1000 },
        ...written,
        providers,
      }),
      readEnvironment(env),
    );
  }

  /** Another process on the same ledger, perhaps with other settings. */
  async function openProcess(written = options.settings ?? {}) {
    const settings = settingsFrom(written);
    const connection = options.embedded ? await openEmbedded() : await openPostgres(env.DATABASE_URL);
    if (options.backup && runtimes.length === 0)
      await connection.db.transaction((tx) => load(tx, readBackup(options.backup)));
    const opened = await openRuntime(settings, {
      clock,
      random: options.randomFor?.(clock) ?? seededRandom((options.seed ?? 1) + runtimes.length),
      log: createLog("info", { write: (line) => logs.push(JSON.parse(line)) }),
      database: connection,
      readSettings: () => settingsFrom(files.get(opened)),
    });
    files.set(opened, written);
    runtimes.push(opened);
    return opened;
  }

  const runtime = await openProcess();
  const { ctx } = runtime;
  const fetch = serveRoutes(runtime, routes);
  const limits = (ms = 10_000) => ({ until: clock.now() + ms });
  let keys = 0;

  /** Calls the API with the key that has every scope. Paths are under /api/v1 unless they start with /api. */
  async function call(method, path, body?, headers = {}) {
    const url = `${BASE_URL}${path.startsWith("/api/") ? "" : "/api/v1"}${path}`;
    const raw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const init = {
      method,
      body: raw ? body : JSON.stringify(body),
      headers: { authorization: `Bearer ${API_KEY}`, ...headers },
    };
    const response = await fetch(new Request(url, init));
    const text = await response.text();
    const isJson = text !== "" && response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  async function accepted(answer) {
    const { status, body } = await answer;
    if (status !== 202) throw new Error(`Expected 202, got ${status}: ${JSON.stringify(body)}`);
    return body;
  }

  const world = {
    clock,
    fakes,
    fake: started[0]?.[1],
    runtime,
    ctx,
    logs,
    databaseUrl: database?.url,
    /** A reload reads these variables again. */
    env,
    openProcess,
    /** Changes a process's settings file, and asks for no reload. After one, read `runtime.ctx` and not `ctx`. */
    rewrite: (written, process = runtime) => void files.set(process, written),
    fetch,
    call,
    limits,
    get: (path) => call("GET", path),
    post: (path, body?, headers?) => call("POST", path, body, headers),
    rows: (text) => query(ctx.db, sql.raw(text)),

    /** Posts a shipment notice and gives the message. */
    send(to, fields = {}, key = `key-${++keys}`) {
      const content = "template" in fields ? {} : { subject: "Shipped", text: "Your parcel is on its way." };
      return accepted(
        call("POST", "/messages", { stream: "shipment", to, ...content, ...fields }, { "idempotency-key": key }),
      );
    },
    /** Posts notices to `<prefix>0@example.com` and on, and gives the messages. */
    async sendMany(count, prefix = "person", fields = {}) {
      const content = "template" in fields ? {} : { subject: "Shipped", text: "Your parcel is on its way." };
      const all = Array.from({ length: count }, (_, index) => ({
        idempotencyKey: `key-${++keys}`,
        stream: "shipment",
        to: `${prefix}${index}@example.com`,
        ...content,
        ...fields,
      }));
      const messages = [];
      for (let from = 0; from < count; from += 1000) {
        const { body } = await call("POST", "/messages/batch", { messages: all.slice(from, from + 1000) });
        messages.push(...body.items.map((item) => item.message));
      }
      return messages;
    },
    verify: (email, fields = {}) =>
      accepted(call("POST", "/verifications", { accountId: `account-${++keys}`, email, ...fields })),
    message: async (id) => (await call("GET", `/messages/${id}`)).body,
    verification: async (id) => (await call("GET", `/verifications/${id}`)).body,
    /** The token in the newest mail to this address. */
    tokenSentTo: (to) => /slv_[\w-]+/.exec(world.fake.mailbox.findLast((mail) => mail.to === to).text)[0],
    /** How many messages are in each state. */
    states: async () =>
      Object.fromEntries(
        (await world.rows("select state, count(*)::int from deliveries group by 1")).map(({ state, count }) => [
          state,
          count,
        ]),
      ),

    /** Sends what is due now. The clock moves only where a rate spaces the sends. */
    dispatch: () => runtime.dispatcher.pass(limits()),
    reconcile: async () => ({ ...(await poll(runtime.ctx, limits())), ...(await sweep(runtime.ctx, limits())) }),
    runBulk: () => runBulkActions(runtime.ctx, limits()),

    /** Sends and moves the clock from one due time to the next, until nothing waits or `atMostMs` have passed. */
    async drain(atMostMs = 3_600_000) {
      for (const until = clock.now() + atMostMs; clock.now() < until; ) {
        const { attempts } = await world.dispatch();
        const [{ due }] = await world.rows(
          "select (extract(epoch from min(due_at)) * 1000)::float8 as due from deliveries where state = 'pending_delivery'",
        );
        if (due === null) return;
        // Mail that is due and was not sent waits behind a pause or a hold.
        const blocked = attempts === 0 ? 1000 : 0;
        clock.advance(Math.min(due > clock.now() ? due - clock.now() : blocked, until - clock.now()));
      }
    },

    async close() {
      await Promise.all([...runtimes.map((opened) => opened.close()), ...started.map(([, fake]) => fake.close())]);
      await database?.drop();
    },
  };
  return world;
}

/** A world that is closed when the running test ends. */
export async function worldForTest(options?: WorldOptions) {
  const world = await openWorld(options);
  onTestFinished(world.close);
  return world;
}
