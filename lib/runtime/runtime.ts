import type { Database } from "@/db/database";
import { RefusedWrites } from "@/db/disk";
import { type Clock, systemClock } from "@/lib/base/clock";
import { createLog, type Log } from "@/lib/base/log";
import { createVault } from "@/lib/base/vault";
import { Dispatcher } from "@/lib/engine/dispatch/dispatcher";
import { SYSTEM } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";
import type { Settings } from "@/lib/settings/settings";
import { startAlerts, startEngine } from "./engine";
import { type Generation, Generations } from "./generations";
import { openLedger } from "./open-ledger";
import { checkAbilities, ProviderPool } from "./providers";
import { Reloader } from "./reloader";
import { tokenStore } from "./token-store";

/** `ctx`, `dispatcher` and `sandbox` are those of the settings in force, so read them for each piece of work. */
export interface Runtime extends Pick<Database, "unlessSilent">, Readonly<Omit<Generation, "closeProviders">> {
  refusedWrites: RefusedWrites;
  reloader: Reloader;
  /** Keeps a reload from closing the providers that `work` may be using. `unlessSilent` does so too. */
  track<T>(work: Promise<T>): Promise<T>;
  /** Starts the loops. Without it, passes run only when called. */
  startEngine(): void;
  /** In place of `startEngine`: only the loops that raise alerts. */
  startAlerts(): void;
  /** Stops the loops, and finishes and records the requests in flight. */
  stopEngine(): Promise<void>;
  close(): Promise<void>;
}

export interface RuntimeOptions {
  clock?: Clock;
  random?: () => number;
  log?: Log;
  /** In place of the one that the environment names. */
  database?: Database;
  /** Reads the settings again, for a reload. Without it they never change. */
  readSettings?: () => Settings;
}

/** Wires one process together. */
export async function openRuntime(first: Settings, options: RuntimeOptions = {}): Promise<Runtime> {
  const { clock = systemClock, random = Math.random, log = createLog(first.environment.logLevel) } = options;
  checkAbilities(first);
  const { database, dataKey } = await openLedger(first.environment, options.database);
  const pool = new ProviderPool({ clock, tokenStore: tokenStore(database.db, createVault(dataKey)) });
  const { traces } = first.environment;
  const tracer = traces && (await import("./otlp-tracer")).openTracer(traces, log);
  const wakeDispatcher = (): void => generations.current.dispatcher.wake();

  async function openGeneration(settings: Settings): Promise<Generation> {
    const { providers, sandbox, close } = await pool.take(settings);
    const ctx: Context = {
      db: database.db,
      reports: database.reports,
      inTransaction: false,
      actor: SYSTEM,
      settings,
      providers,
      // A new one each time, since sign-in keeps what it has made from the settings for as long as its vault lives.
      vault: createVault(dataKey),
      clock,
      random,
      log,
      tracer,
      wake: () => {
        wakeDispatcher();
        database.notify();
      },
    };
    return { ctx, dispatcher: new Dispatcher(ctx), sandbox, closeProviders: close };
  }

  const generations = new Generations(await openGeneration(first));
  const reloader = new Reloader({ generations, openGeneration, readSettings: options.readSettings ?? (() => first) });
  let sends = false;

  async function stopEngine(): Promise<void> {
    if (sends && generations.isRunning) log.info("stopping: finishing the requests in flight");
    await generations.stop();
  }

  return {
    get ctx() {
      return generations.current.ctx;
    },
    get dispatcher() {
      return generations.current.dispatcher;
    },
    get sandbox() {
      return generations.current.sandbox;
    },
    refusedWrites: new RefusedWrites(),
    reloader,
    track: (work) => generations.track(work),
    unlessSilent: (work) => database.unlessSilent(generations.track(work)),
    startEngine: () => {
      if (!sends)
        database.listen(wakeDispatcher).catch((error: unknown) => log.warn({ error }, "no wake-ups; polling alone"));
      sends = true;
      generations.run(startEngine);
    },
    startAlerts: () => generations.run(startAlerts),
    stopEngine,
    close: async () => {
      // A database that is away must not keep the process from ending. Its row then lapses by itself.
      await Promise.all([stopEngine(), database.unlessSilent(reloader.close()).catch(() => undefined)]);
      await Promise.all([generations.closeProviders(), tracer?.close()]);
      await database.close();
    },
  };
}
