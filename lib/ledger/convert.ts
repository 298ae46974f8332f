import { eq, inArray, sql } from "drizzle-orm";
import { anyId, type Db } from "@/db/database";
import type { Progress } from "@/db/migrate-in-steps";
import { assignments, rowSet } from "@/db/rows";
import { contents, deliveries, type Envelope, type MessageRow, messages, unconverted } from "@/db/schema/messages";
import { foldId } from "@/lib/base/fold";
import type { Vault } from "@/lib/base/vault";
import { convertQuotes } from "./convert-quotes";
import { openContent, sealHeading } from "./messages/content";
import { senderColumns } from "./providers/sender-holds";

const BATCH = 1000;

const FOLDED = ["foldedAccountHash", "foldedReferenceHash"] as const;

export function foldedHashes(
  vault: Vault,
  { accountId, reference }: Envelope,
): Pick<MessageRow, (typeof FOLDED)[number]> {
  const folded = (kind: "account" | "reference", text: string | null): string | null =>
    text === null || foldId(text) === text ? null : vault.hash(kind, foldId(text));
  return { foldedAccountHash: folded("account", accountId), foldedReferenceHash: folded("reference", reference) };
}

/** Leaves the versions alone: nothing that a person saw has changed. */
async function convertBatch(db: Db, vault: Vault): Promise<number> {
  const next = db.select().from(unconverted).orderBy(unconverted.id).limit(BATCH).for("update");
  const ids = (await db.delete(unconverted).where(inArray(unconverted.id, next)).returning()).map(({ id }) => id);
  if (ids.length === 0) return 0;
  const stored = await db
    .select({ id: messages.id, envelope: messages.envelope, sealed: contents.sealed })
    .from(messages)
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .leftJoin(contents, eq(contents.id, sql`coalesce(${deliveries.copyOf}, ${deliveries.id})`))
    .where(anyId(messages.id, ids));
  const rows = stored.map(({ id, envelope, sealed }) => {
    const [opened, content] = [vault.open(envelope), openContent({ vault }, { sealed })];
    const domain = opened.to.slice(opened.to.lastIndexOf("@") + 1);
    return {
      id,
      domain,
      heading: content && sealHeading(vault, content.mail),
      ...(content ? senderColumns({ vault }, content.mail) : { senderHash: null, senderDomain: null }),
      ...foldedHashes(vault, opened),
    };
  });
  const hasFolded = rows.filter((row) => row.foldedAccountHash ?? row.foldedReferenceHash);
  await db.execute(sql`update deliveries set domain = next.domain, sender_hash = next.sender_hash, sender_domain = next.sender_domain
    from ${rowSet(deliveries, ["id", "domain", "senderHash", "senderDomain"], rows, "next").source}
    where deliveries.id = next.id and ${anyId(deliveries.id, ids)}`);
  await db.execute(sql`update messages set ${assignments(messages, FOLDED, "next")}
    from ${rowSet(messages, ["id", ...FOLDED], hasFolded, "next").source} where messages.id = next.id and ${anyId(messages.id, ids)}`);
  await db.execute(sql`update contents set heading = next.heading from ${rowSet(contents, ["id", "heading"], rows, "next").source}
    where contents.id = next.id and ${anyId(contents.id, ids)}`);
  const kept = new Map(stored.flatMap(({ id, sealed }) => (sealed ? [[id, sealed]] : [])));
  await convertQuotes(db, [...kept.keys()], (id) => openContent({ vault }, { sealed: kept.get(id) ?? null })?.mail);
  return ids.length;
}

/** The part of an upgrade that SQL cannot do, because it reads what is sealed. Each batch commits, so a kill loses only one. */
export async function convertSealed(db: Db, vault: Vault, progress: Progress): Promise<void> {
  const total = await db.$count(unconverted);
  for (let done = 0; (await db.select().from(unconverted).limit(1)).length > 0; ) {
    done += await db.transaction((tx) => convertBatch(tx, vault));
    progress(`reading sealed records: ${done} of ${total}`);
  }
}
