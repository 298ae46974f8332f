import { eq, gt, lt } from "drizzle-orm";
import { z } from "zod";
import { type ProcessRow, processes } from "@/db/schema/settings";
import { DAY, iso, SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { shown } from "@/lib/settings/snapshot";
import { digestOf, inForceIn } from "./snapshots";

export const HEARTBEAT_MS = 5 * SECOND;
const GONE_AFTER_MS = 4 * HEARTBEAT_MS;

export const settingsView = z.object({
  settings: z
    .record(z.string(), z.unknown())
    .describe("What is in force in the process that answers, with secrets hidden."),
  process: z.string().describe("The id of that process."),
  processes: z.array(
    z.object({
      id: z.string().describe("Its host, its process id, and a few characters that differ at each start."),
      loadedAt: z.iso.datetime(),
      digest: z.string().describe("Equal for processes that run the same settings file and secrets."),
      error: z.string().nullable().describe("Why it refused its files at the latest reload."),
    }),
  ),
});
export type SettingsView = z.output<typeof settingsView>;

export type Standing = Omit<ProcessRow, "digest" | "seenAt">;

/** Says that this process is alive, and runs the settings of `ctx`. */
export async function saveProcess(ctx: Context, standing: Standing): Promise<void> {
  const set = { ...standing, digest: digestOf(ctx), seenAt: ctx.clock.now() };
  await ctx.db.insert(processes).values(set).onConflictDoUpdate({ target: processes.id, set });
}

export async function forgetProcess({ db }: Context, id: string): Promise<void> {
  await db.delete(processes).where(eq(processes.id, id));
}

/** Those that were killed, and so never said that they left. */
export async function forgetDeadProcesses({ db, clock }: Context): Promise<void> {
  await db.delete(processes).where(lt(processes.seenAt, clock.now() - DAY));
}

export async function readSettings(ctx: Context, process: string): Promise<SettingsView> {
  const isAlive = gt(processes.seenAt, ctx.clock.now() - GONE_AFTER_MS);
  const rows = await ctx.db.select().from(processes).where(isAlive).orderBy(processes.id);
  return {
    settings: shown(inForceIn(ctx)),
    process,
    processes: rows.map(({ id, loadedAt, digest, error }) => ({ id, loadedAt: iso(loadedAt), digest, error })),
  };
}
