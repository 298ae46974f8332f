import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { SECOND } from "@/lib/base/clock";
import { isProblem, Problem, rootCause } from "@/lib/base/errors";
import { redactBesideExamples } from "@/lib/base/redact";
import { type Actor, SYSTEM } from "@/lib/ledger/actor";
import { type Context, transact } from "@/lib/ledger/context";
import { credentialHashes, stampOldRequests } from "@/lib/ledger/providers/credentials";
import { probeNow } from "@/lib/operations/review/pause";
import { type Reloaded, readEffects, rekeyed } from "@/lib/operations/settings/effects";
import {
  forgetDeadProcesses,
  forgetProcess,
  HEARTBEAT_MS,
  type Standing,
  saveProcess,
} from "@/lib/operations/settings/processes";
import { type Adoption, countReloads, recordSettings } from "@/lib/operations/settings/record";
import { digestOf, inForceIn } from "@/lib/operations/settings/snapshots";
import { withoutRestart } from "@/lib/settings/restart";
import type { Settings } from "@/lib/settings/settings";
import { type Change, changesBetween } from "@/lib/settings/snapshot";
import type { Generation, Generations } from "./generations";
import { checkAbilities } from "./providers";

/** Polling, because a pooler drops NOTIFY. */
const LOOK_EVERY_MS = SECOND;

/** A part of the process that holds settings of its own, as a listener does. It throws to refuse them, and `apply` may not fail. */
export type Dependent = (next: Settings) => { changes: Change[]; apply(): void };

interface Plan {
  next: Settings;
  /** False if only a dependent has anything to change. */
  differs: boolean;
  changes: Change[];
  needsRestart: string[];
  dependents: ReturnType<Dependent>[];
}

export interface ReloadTools {
  generations: Generations;
  readSettings(): Settings;
  openGeneration(settings: Settings): Promise<Generation>;
}

/** Takes up new settings, when this process is asked to or another that shares its ledger is. */
export class Reloader {
  readonly process = `${hostname()}:${process.pid}:${randomBytes(2).toString("hex")}`;
  readonly #tools: ReloadTools;
  readonly #dependents: Dependent[] = [];
  readonly #closing = new AbortController();
  #standing: Standing;
  /** The count of reloads that this process has answered. Undefined until it has joined the others. */
  #followed: number | undefined;
  #lookedAt = Number.NEGATIVE_INFINITY;
  #savedAt = Number.NEGATIVE_INFINITY;
  #lastInLine: Promise<unknown> = Promise.resolve();

  constructor(tools: ReloadTools) {
    this.#tools = tools;
    this.#standing = { id: this.process, loadedAt: this.#ctx.clock.now(), error: null };
  }

  get #ctx(): Context {
    return this.#tools.generations.current.ctx;
  }

  add(dependent: Dependent): void {
    this.#dependents.push(dependent);
  }

  /** What a reload would do. It writes nothing. */
  async preview(): Promise<Reloaded> {
    return this.#describe(this.#plan());
  }

  /** Applies this process's files, and asks every other to read its own. */
  reload(actor: Actor): Promise<Reloaded> {
    return this.#inTurn(async () => {
      const plan = await this.#planOrSayWhy();
      const outcome = await this.#describe(plan);
      const reloads = await this.#adopt(plan, "asked", actor);
      // One that was asked for elsewhere in the meantime is still to be answered.
      if (reloads === (this.#followed ?? reloads - 1) + 1) this.#followed = reloads;
      return outcome;
    });
  }

  /** Joins the other processes, or reloads if one of them has been asked to. */
  follow(): Promise<void> {
    return this.#inTurn(async () => {
      this.#lookedAt = this.#ctx.clock.now();
      const reloads = await countReloads(this.#ctx);
      if (reloads !== this.#followed) {
        const cause = this.#followed === undefined ? "start" : "follow";
        const plan = await this.#planOrSayWhy().catch((error: unknown) =>
          isProblem(error) ? null : Promise.reject(error),
        );
        if (plan) await this.#adopt(plan, cause, SYSTEM);
        if (cause === "start") await forgetDeadProcesses(this.#ctx);
        this.#followed = reloads;
      }
      if (this.#lookedAt - this.#savedAt >= HEARTBEAT_MS) await this.#save();
    });
  }

  /** The same at most once a second, and a failure is only logged. */
  async followIfDue(): Promise<void> {
    const { clock, log } = this.#ctx;
    if (clock.now() - this.#lookedAt < LOOK_EVERY_MS) return;
    this.#lookedAt = clock.now();
    await this.follow().catch((error: unknown) => log.error({ error, pass: "settings" }, "pass failed"));
  }

  /** Follows until the process closes. */
  async watch(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      await this.followIfDue();
      await this.#ctx.clock.sleep(LOOK_EVERY_MS / 4, signal);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#lastInLine;
    if (Number.isFinite(this.#savedAt)) await forgetProcess(this.#ctx, this.process);
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closing.signal.aborted) return Promise.reject(new Problem("wrong_state", "This process is stopping."));
    const turn = this.#lastInLine.then(work);
    this.#lastInLine = turn.catch(() => undefined);
    return turn;
  }

  /** Reads and checks everything, and changes nothing. */
  #plan(): Plan {
    const ctx = this.#ctx;
    try {
      const { next, needsRestart } = withoutRestart(ctx.settings, this.#tools.readSettings());
      checkAbilities(next);
      const own = changesBetween(inForceIn(ctx), inForceIn({ ...ctx, settings: next }));
      const dependents = this.#dependents.map((dependent) => dependent(next));
      const changes = [...own, ...dependents.flatMap((dependent) => dependent.changes)];
      return {
        next,
        differs: digestOf(ctx) !== digestOf({ ...ctx, settings: next }) || own.length > 0,
        changes,
        needsRestart,
        dependents,
      };
    } catch (error) {
      throw new Problem("invalid_settings", redactBesideExamples(rootCause(error).message));
    }
  }

  async #planOrSayWhy(): Promise<Plan> {
    try {
      return this.#plan();
    } catch (error) {
      const { message } = rootCause(error);
      this.#ctx.log.error({ problem: message }, "settings refused; keeping those in force");
      this.#standing = { ...this.#standing, error: message };
      await this.#save();
      throw error;
    }
  }

  async #describe({ next, changes, needsRestart }: Plan): Promise<Reloaded> {
    return { changes, needsRestart, ...(await readEffects(this.#ctx, next)) };
  }

  async #save(): Promise<void> {
    await saveProcess(this.#ctx, this.#standing);
    this.#savedAt = this.#ctx.clock.now();
  }

  /** All that can fail comes before the swap. Gives the count of reloads. */
  async #adopt(plan: Plan, cause: Adoption["cause"], actor: Actor): Promise<number> {
    const { changes, needsRestart } = plan;
    const before = this.#ctx;
    if (this.#followed === undefined) await stampOldRequests(before);
    const opened = plan.differs ? await this.#tools.openGeneration(plan.next) : undefined;
    const ctx = opened?.ctx ?? before;
    const standing = { id: this.process, loadedAt: ctx.clock.now(), error: null };
    const recorded = await transact({ ...ctx, actor }, async (tx) => {
      await saveProcess(tx, standing);
      return recordSettings(tx, { cause, process: this.process, changes, needsRestart });
    }).catch(async (error: unknown) => {
      await opened?.closeProviders();
      throw error;
    });
    [this.#standing, this.#savedAt] = [standing, standing.loadedAt];

    const providers = rekeyed(
      cause === "start" ? recorded.credentials : credentialHashes(before),
      credentialHashes(ctx),
    );
    const probe = (): Promise<void> => this.#probe(providers);
    // Again when the old requests have ended, since their refusals may have begun a hold or put off its probe.
    if (opened) this.#tools.generations.swap(opened, probe);
    for (const dependent of plan.dependents) dependent.apply();
    const { logLevel } = ctx.settings.environment;
    if (logLevel !== before.settings.environment.logLevel) ctx.log.level = logLevel;
    if (cause !== "start")
      ctx.log.info({ changed: changes.map(({ path }) => path), needsRestart }, "settings reloaded");
    await probe();
    return recorded.reloads;
  }

  async #probe(providers: readonly string[]): Promise<void> {
    const ctx = this.#ctx;
    for (const name of providers.filter((one) => ctx.providers.has(one))) {
      await probeNow(ctx, name).catch((error: unknown) => ctx.log.warn({ error, provider: name }, "no early probe"));
    }
  }
}
