import { and, desc, eq, sql } from "drizzle-orm";
import { audit } from "@/db/schema/audit";
import { iso } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import type { Context } from "../context";

const DEEDS: Record<string, string> = {
  retry: "retried it",
  rerender: "re-rendered it",
  close: "closed it",
  suppress: "suppressed its recipient",
  reopen: "reopened it",
  mark_sent: "recorded it as sent",
  resend: "sent a new link",
  lift: "lifted it",
  reject: "rejected it",
  confirm: "confirmed it",
  complete: "reported it as confirmed",
};

const MOST_TOLD = 3;

/**
 * What people did to a record that had this version or a later one, as sentences, oldest first. It reads the audit
 * rows whose `detail.version` is the version that they acted on.
 */
export async function deedsSince({ db }: Context, subjectId: string, version: number): Promise<string[]> {
  const rows = await db
    .select()
    .from(audit)
    .where(and(eq(audit.subjectId, subjectId), sql`(${audit.detail} ->> 'version')::bigint >= ${version}`))
    .orderBy(desc(audit.id))
    .limit(MOST_TOLD);
  return rows.reverse().map(({ actorName, action, detail, createdAt }) => {
    const deed =
      detail?.method === "code" ? "sent a new code" : (DEEDS[action.slice(action.indexOf(".") + 1)] ?? "changed it");
    return `${actorName} ${deed} at ${iso(createdAt).slice(0, 19).replace("T", " ")} UTC.`;
  });
}

/** The refusal for a request whose `version` is no longer the record's. `standing` says how it is now. */
export async function changedSince(ctx: Context, subjectId: string, seen: number, standing: string): Promise<Problem> {
  const deeds = await deedsSince(ctx, subjectId, seen);
  return new Problem(
    "wrong_state",
    ["This has changed since you saw it, so nothing was done.", ...deeds, standing].join(" "),
  );
}
