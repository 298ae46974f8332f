import type { Database } from "@/db/database";
import { RefusedWrites } from "@/db/disk";
import { type Clock, systemClock } from "@/lib/base/clock";
import { createLog, type Log } from "@/lib/base/log";
import { createVault } from "@/lib/base/vault";
import { Dispatcher } from "@/lib/engine/dispatch/dispatcher";
import { SYSTEM } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";
import type { Fake } from "@/lib/providers/fake/server";
import type { Settings } from "@/lib/settings/settings";
import { type Engine, startAlerts, startEngine } from "./engine";
import { openLedger } from "./open-ledger";
import { checkAbilities, openProviders } from "./providers";
import { tokenStore } from "./token-store";

export interface Runtime extends Pick<Database, "unlessSilent"> {
  ctx: Context;
  dispatcher: Dispatcher;
  /** The fake behind a `sandbox` provider, if this process runs one. */
  sandbox: Fake | undefined;
  refusedWrites: RefusedWrites;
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
}

/** Wires one process together. */
export async function openRuntime(settings: Settings, options: RuntimeOptions = {}): Promise<Runtime> {
  const { clock = systemClock, random = Math.random, log = createLog(settings.environment.logLevel) } = options;
  checkAbilities(settings);
  const { database, dataKey } = await openLedger(settings.environment, options.database);
  const vault = createVault(dataKey);
  const tools = { clock, tokenStore: tokenStore(database.db, vault) };
  const { providers, sandbox, close: closeProviders } = await openProviders(settings, tools);
  const { traces } = settings.environment;
  const tracer = traces && (await import("./otlp-tracer")).openTracer(traces, log);

  const ctx: Context = {
    db: database.db,
    reports: database.reports,
    inTransaction: false,
    actor: SYSTEM,
    settings,
    providers,
    vault,
    clock,
    random,
    log,
    tracer,
    wake: () => {
      dispatcher.wake();
      database.notify();
    },
  };
  const dispatcher = new Dispatcher(ctx);
  let engine: Engine | undefined;

  return {
    ctx,
    dispatcher,
    sandbox,
    refusedWrites: new RefusedWrites(),
    unlessSilent: database.unlessSilent,
    startEngine: () => {
      engine ??= startEngine(ctx, dispatcher, database);
    },
    startAlerts: () => {
      engine ??= startAlerts(ctx);
    },
    stopEngine: async () => engine?.stop(),
    close: async () => {
      await engine?.stop();
      await Promise.all([closeProviders(), tracer?.close()]);
      await database.close();
    },
  };
}
