import { eq, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { contents, type Heading } from "@/db/schema/messages";
import type { Sealed, Vault } from "@/lib/base/vault";
import type { Mail } from "@/lib/providers/provider";
import type { Context } from "./context";

/** What a mail was rendered from, kept for a re-render. */
export interface ContentSource {
  template?: string;
  data?: Record<string, unknown>;
  locale?: string;
  timeZone?: string;
  /** Only what the caller gave. Without them a re-render takes today's settings. */
  from?: string;
  replyTo?: string;
}

/** A message's row in `contents`. It repeats the key and account so that an attempt needs no other row. */
export interface Content {
  mail: Mail;
  /** For mail with copies, the id of the delivery to each of `mail.recipients`. */
  deliveryIds?: string[];
  /** Headers that a client adds by itself, such as `Date`. Each goes only to a provider that can carry it. */
  incidentalHeaders?: Record<string, string>;
  idempotencyKey: string;
  accountId: string | null;
  source: ContentSource;
  /** Links, tokens and codes in the mail, to hide wherever a provider echoes them. */
  secrets: string[];
}

/** Null once retention has removed it. */
export async function readSealedContent({ db }: Context, id: string): Promise<Buffer | null> {
  const [row] = await db.select({ sealed: contents.sealed }).from(contents).where(eq(contents.id, id));
  return row?.sealed ?? null;
}

export async function readContent(ctx: Context, id: string): Promise<Content | null> {
  const sealed = await readSealedContent(ctx, id);
  return sealed && ctx.vault.open<Content>(sealed);
}

export const sealHeading = (vault: Vault, { from, subject }: Mail): Sealed<Heading> => vault.seal({ from, subject });

/** Of those of these messages that still have their content. */
export async function readHeadings({ db, vault }: Context, ids: readonly string[]): Promise<Map<string, Heading>> {
  if (ids.length === 0) return new Map();
  const rows = await db
    .select({ id: contents.id, heading: contents.heading })
    .from(contents)
    .where(anyId(contents.id, ids));
  return new Map(rows.flatMap(({ id, heading }) => (heading ? [[id, vault.open(heading)]] : [])));
}

/** Content above this is read when it is sent, not by the claim, and counts against a provider's bytes in flight. */
export const LARGE_BYTES = 256 * 1024;

export interface StoredContent {
  bytes: number;
  /** Null for large mail. */
  sealed: Buffer | null;
}

export async function readSmallContents({ db }: Context, ids: readonly string[]): Promise<Map<string, StoredContent>> {
  const rows = await db
    .select({
      id: contents.id,
      bytes: sql<number>`octet_length(sealed)`,
      sealed: sql`case when octet_length(sealed) <= ${LARGE_BYTES} then sealed end`.mapWith(contents.sealed),
    })
    .from(contents)
    .where(anyId(contents.id, ids));
  return new Map(rows.map(({ id, ...stored }) => [id, stored]));
}

/** Null if it is missing or damaged. */
export function openContent({ vault }: Pick<Context, "vault">, sealed: Buffer | null): Content | null {
  try {
    return sealed && vault.open<Content>(sealed);
  } catch {
    return null;
  }
}
