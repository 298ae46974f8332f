import type { SQL } from "drizzle-orm";
import { eq, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { bodies, contents, type Heading } from "@/db/schema/messages";
import type { Sealed, Vault } from "@/lib/base/vault";
import type { Mail } from "@/lib/providers/provider";
import type { Context } from "../context";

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
  /** Where its mail's body is stored, if other messages share that. */
  bodyId?: string;
}

export const BODY_FIELDS = ["html", "text", "attachments"] as const;
type Body = Pick<Mail, (typeof BODY_FIELDS)[number]>;

export const sealBody = (vault: Vault, { html, text, attachments }: Body): Buffer =>
  vault.sealCompressed<Body>({ html, text, attachments });

export function sealContent(vault: Vault, content: Content): Buffer {
  const { html, text, attachments, ...rest } = content.mail;
  return vault.sealCompressed<Content>(content.bodyId ? { ...content, mail: rest } : content);
}

/** A content as it is stored. Its parts are null if it is larger than the reader asked for. */
export interface StoredContent {
  bytes: number;
  sealed: Buffer | null;
  body?: Buffer | null;
}

const BYTES = sql<number>`octet_length(${contents.sealed}) + coalesce(octet_length(${bodies.sealed}), 0)`;

/** The size of a message's stored content. It reads none of it. */
export const contentBytes = (messageId: SQL): SQL =>
  sql`(select ${BYTES} from ${contents} left join ${bodies} on ${bodies.id} = ${contents.bodyId} where ${contents.id} = ${messageId})`;

/** Of those of these messages that still have their content. */
export async function readStoredContents(
  { db }: Context,
  ids: readonly string[],
  mostBytes = 2 ** 30,
): Promise<Map<string, StoredContent>> {
  const ifSmall = (column: typeof contents.sealed | typeof bodies.sealed) =>
    sql`case when ${BYTES} <= ${mostBytes} then ${column} end`.mapWith(column);
  const rows = await db
    .select({ id: contents.id, bytes: BYTES, sealed: ifSmall(contents.sealed), body: ifSmall(bodies.sealed) })
    .from(contents)
    .leftJoin(bodies, eq(bodies.id, contents.bodyId))
    .where(anyId(contents.id, ids));
  return new Map(rows.map(({ id, ...stored }) => [id, stored]));
}

/** Null if it is missing or damaged. */
export function openContent(
  { vault }: Pick<Context, "vault">,
  stored: Omit<StoredContent, "bytes"> | undefined,
): Content | null {
  try {
    const content = stored?.sealed ? vault.open<Content>(stored.sealed) : null;
    if (!content?.bodyId) return content;
    return stored?.body ? { ...content, mail: { ...content.mail, ...vault.open<Body>(stored.body) } } : null;
  } catch {
    return null;
  }
}

/** Null once retention has removed it. */
export const readContent = async (ctx: Context, id: string): Promise<Content | null> =>
  openContent(ctx, (await readStoredContents(ctx, [id])).get(id));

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
