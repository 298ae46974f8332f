import { eq } from "drizzle-orm";
import { z } from "zod";
import { anyId, anyText } from "@/db/database";
import { apiKeys, users } from "@/db/schema/access";
import { receipts } from "@/db/schema/evidence";
import { messages } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { verifications } from "@/db/schema/verifications";
import { type AuditView, actorTag, auditView } from "@/lib/access/audit-log";
import { readTagger, type Tagger } from "@/lib/access/namesakes";
import { maskAddress } from "@/lib/base/address";
import { isId } from "@/lib/base/ids";
import { endpointsOf } from "@/lib/engine/webhooks/endpoints";
import { type Context, report } from "@/lib/ledger/context";

const subjectView = z.object({ label: z.string(), path: z.string().nullable().describe("Its page in the dashboard.") });
type Subject = z.output<typeof subjectView>;

export const namedAuditView = auditView.extend({
  actorTag,
  subject: subjectView.nullable().describe("What `subjectId` stands for today, with any address masked."),
});
export type NamedAudit = z.output<typeof namedAuditView>;

/** The log holds no address, so each is looked up when it is read. What was erased can no longer be named. */
async function lookUp(ctx: Context, subjectIds: readonly string[], tagOf: Tagger): Promise<Map<string, Subject>> {
  const { db, vault } = ctx;
  const ids = subjectIds.filter(isId);
  const mail = await db.select().from(messages).where(anyId(messages.id, ids));
  const checks = await db.select().from(verifications).where(anyId(verifications.id, ids));
  const entries = await db.select().from(suppressions).where(anyId(suppressions.id, ids));
  const hashes = [...subjectIds, ...entries.map(({ addressHash }) => addressHash)];
  const people = await db
    .selectDistinctOn([messages.addressHash], { id: messages.addressHash, envelope: messages.envelope })
    .from(messages)
    .where(anyText(messages.addressHash, hashes));
  const listed = await db.select().from(suppressions).where(anyText(suppressions.addressHash, subjectIds));
  const pageOf = (hash: string): string => (people.some(({ id }) => id === hash) ? `/people/${hash}` : "/suppressions");
  const named = (id: string, name: string): string => [name, tagOf(id, name) ?? []].flat().join(", ");
  const found: (readonly [id: string, label: string, path: string])[] = [
    ...mail.map(({ id, envelope }) => [id, maskAddress(vault.open(envelope).to), `/messages/${id}`] as const),
    ...checks.map(
      ({ id, envelope, addressHash }) =>
        [id, maskAddress(vault.open(envelope).email), `/people/${addressHash}`] as const,
    ),
    ...[...entries, ...listed.map((entry) => ({ ...entry, id: entry.addressHash }))].flatMap(
      ({ id, address, addressHash }) =>
        address ? [[id, maskAddress(vault.open(address)), pageOf(addressHash)] as const] : [],
    ),
    ...people.map(({ id, envelope }) => [id, maskAddress(vault.open(envelope).to), pageOf(id)] as const),
    ...(await db.select().from(users).where(anyText(users.id, ids))).map(
      ({ id, name }) => [id, named(id, name), "/users"] as const,
    ),
    ...(await db.select().from(apiKeys).where(anyId(apiKeys.id, ids))).map(
      ({ id, name }) => [id, named(id, name), "/api-keys"] as const,
    ),
    ...endpointsOf(ctx).map(({ id, label }) => [id, label, "/webhooks"] as const),
  ];
  return new Map(found.map(([id, label, path]) => [id, { label, path }]));
}

const counted = (count: unknown, one: string, many: string): string =>
  `${Number(count).toLocaleString("en")} ${count === 1 ? one : many}`;

/** For a subject that is no record of its own, or is one no longer. */
function fromEntry({ action, subjectId, detail }: AuditView): Subject {
  const [kind, id, facts] = [action.split(".")[0], subjectId ?? "", detail ?? {}];
  if (kind === "provider" || kind === "stream" || kind === "template") return { label: id, path: "/providers" };
  if (kind === "alert") return { label: String(facts.rule ?? facts.type ?? id).replaceAll("_", " "), path: "/alerts" };
  if (kind === "webhook") return { label: String(facts.type ?? "A removed endpoint"), path: "/webhooks" };
  if (kind === "bulk")
    return { label: counted(facts.matched ?? facts.done, "message", "messages"), path: `/audit?bulkActionId=${id}` };
  if (action === "suppression.bulk_lift")
    return {
      label: counted(Number(facts.lifted) + Number(facts.keptForOtherCauses ?? 0), "entry", "entries"),
      path: `/audit?bulkLift=${id}`,
    };
  if (action.endsWith("import")) return { label: "An import", path: `/suppressions?importId=${id}` };
  return { label: String(facts.name ?? "Erased or removed"), path: null };
}

export async function nameSubjects(ctx: Context, entries: readonly AuditView[]): Promise<NamedAudit[]> {
  const subjectIds = entries.flatMap(({ subjectId }) => subjectId ?? []);
  const tagOf = await report(ctx, readTagger);
  const known = await report(ctx, (read) => lookUp(read, subjectIds, tagOf));
  return entries.map((entry) => ({
    ...entry,
    actorTag: tagOf(entry.actorId, entry.actorName),
    subject: entry.subjectId === null ? null : (known.get(entry.subjectId) ?? fromEntry(entry)),
  }));
}

/** The message that a provider knows by this id. */
export async function messageBehind({ db }: Context, providerMessageId: string): Promise<string | undefined> {
  const [receipt] = await db.select().from(receipts).where(eq(receipts.providerMessageId, providerMessageId));
  return receipt?.messageId;
}
