import { and, desc, eq, inArray, isNull, lt } from "drizzle-orm";
import { z } from "zod";
import { type ApiKeyRow, apiKeys } from "@/db/schema/access";
import { iso, MINUTE } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { isId, newId, newToken } from "@/lib/base/ids";
import { didYouMean } from "@/lib/base/nearest";
import { timeInput } from "@/lib/base/parse";
import { SCOPES } from "@/lib/base/roles";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { type Page, type pageQuery, toPage } from "@/lib/ledger/page";
import { DEFAULT_APP } from "@/lib/policy/apps";
import { actorNameInput, type Caller, keyCaller } from "./permissions";
import { changingUsers } from "./users";

export const newKeyInput = z.strictObject({
  name: actorNameInput,
  scopes: z.array(z.enum(SCOPES)).min(1, "must name a scope"),
  expiresAt: timeInput.nullish().describe("The key stops working then. Default: never."),
  app: z
    .string()
    .nullish()
    .describe("Binds it to one app's records. Default: it sees every app, and creates for `default`."),
  stream: z
    .string()
    .nullish()
    .describe("The stream of mail that names none: by SMTP under any user name, and through the Resend-shaped route."),
});

export const keyView = z
  .object({
    id: z.uuid(),
    name: z.string(),
    ending: z.string().describe("The key's last four characters."),
    scopes: z.array(z.enum(SCOPES)),
    app: z.string().nullable(),
    stream: z.string().nullable(),
    sandboxOnly: z.boolean().describe("It works only while all mail goes to the sandbox."),
    createdAt: z.iso.datetime(),
    createdBy: z
      .object({ id: z.string(), name: z.string() })
      .nullable()
      .describe("The user or key that made it. Null if Sendledger did, or if that is not known."),
    usedAt: z.iso.datetime().nullable().describe("To the minute."),
    revokedAt: z.iso.datetime().nullable(),
    expiresAt: z.iso.datetime().nullable(),
  })
  .meta({ id: "ApiKey" });
export type KeyView = z.output<typeof keyView>;

export function presentKey({ keyHash: _, expiresAt, createdAt, usedAt, revokedAt, ...key }: ApiKeyRow): KeyView {
  return {
    ...key,
    createdAt: iso(createdAt),
    usedAt: iso(usedAt),
    revokedAt: iso(revokedAt),
    expiresAt: iso(expiresAt),
  };
}

const sendsNoRealMail = ({ settings }: Context): boolean =>
  Object.values(settings.providers).every(({ type }) => type === "sandbox");

/** Gives the row, or nothing if that key is already stored. */
function storeKey(
  ctx: Context,
  key: string,
  fields: Omit<typeof apiKeys.$inferInsert, "id" | "createdAt" | "keyHash" | "ending">,
): Promise<ApiKeyRow | undefined> {
  return changingUsers(ctx, async (tx) => {
    const createdAt = tx.clock.now();
    const [row] = await tx.db
      .insert(apiKeys)
      .values({
        ...fields,
        id: newId(createdAt),
        createdAt,
        keyHash: tx.vault.hash("token", key),
        ending: key.slice(-4),
      })
      .onConflictDoNothing()
      .returning();
    if (row)
      await apply(tx, {
        audit: [
          {
            action: "key.create",
            subjectId: row.id,
            detail: {
              name: row.name,
              scopes: row.scopes,
              app: row.app ?? undefined,
              stream: row.stream ?? undefined,
              expiresAt: iso(row.expiresAt) ?? undefined,
            },
          },
        ],
      });
    return row;
  });
}

function requireOneOf(field: "app" | "stream", value: string | null, known: string[], rule: string): void {
  if (value === null || known.includes(value)) return;
  throw new Problem("invalid_field", `${field} must be one that ${rule}. ${didYouMean(value, known)}`, { field });
}

/** Only its hash is kept, so this is the one time that the key can be read. */
export async function createKey(
  ctx: Context,
  { name, scopes, expiresAt = null, app = null, stream = null }: z.output<typeof newKeyInput>,
): Promise<KeyView & { key: string }> {
  if (expiresAt !== null && expiresAt <= ctx.clock.now())
    throw new Problem("invalid_field", "expiresAt must be later than now.", { field: "expiresAt" });
  requireOneOf("app", app, Object.keys(ctx.settings.apps), "the settings name");
  const streams = ctx.settings.apps[app ?? DEFAULT_APP]?.streams ?? Object.keys(ctx.settings.streams);
  requireOneOf("stream", stream, streams, app ? `the app ${app} may use` : "the settings name");
  const key = newToken("slk");
  const row = await storeKey(ctx, key, {
    name,
    scopes: [...new Set(scopes)],
    sandboxOnly: false,
    expiresAt,
    app,
    stream,
    createdBy: { id: ctx.actor.id, name: ctx.actor.name },
  });
  if (!row) throw new Error("A new random key was already stored.");
  return { ...presentKey(row), key };
}

/** The key that a trial prints, the same at every start. Null once it is revoked, or if mail could really be sent. */
export async function sandboxKey(ctx: Context): Promise<string | null> {
  if (!sendsNoRealMail(ctx)) return null;
  const key = `slk_${ctx.vault.derive("sandbox key")}`;
  await storeKey(ctx, key, { name: "Sandbox key", scopes: ["send"], sandboxOnly: true });
  return (await workingKey(ctx, key)) ? key : null;
}

async function storedKey({ db, vault }: Context, key: string): Promise<ApiKeyRow | undefined> {
  const [row] = await db
    .select()
    .from(apiKeys)
    .where(eq(apiKeys.keyHash, vault.hash("token", key)));
  return row;
}

async function workingKey(ctx: Context, key: string): Promise<ApiKeyRow | null> {
  const row = await storedKey(ctx, key);
  return row && row.revokedAt === null && (!row.sandboxOnly || sendsNoRealMail(ctx)) ? row : null;
}

/** Whether this installation made the key, even if it works no more. */
export const wasIssued = async (ctx: Context, key: string): Promise<boolean> =>
  key.startsWith("slk_") && (await storedKey(ctx, key)) !== undefined;

export async function findKey(ctx: Context, key: string): Promise<Caller | null> {
  const row = await workingKey(ctx, key);
  if (!row) return null;
  const now = ctx.clock.now();
  if (row.expiresAt !== null && now >= row.expiresAt)
    throw new Problem("unauthenticated", `This key expired at ${iso(row.expiresAt)}. An admin can create a new one.`);
  // A write for every request would make all of an app's intake queue for this one row.
  if (now - (row.usedAt ?? 0) >= MINUTE)
    await ctx.db.update(apiKeys).set({ usedAt: now }).where(eq(apiKeys.id, row.id));
  return keyCaller(row);
}

export async function listKeys({ db }: Context, { limit, cursor }: z.output<typeof pageQuery>): Promise<Page<KeyView>> {
  const rows = await db
    .select()
    .from(apiKeys)
    .where(cursor ? lt(apiKeys.id, cursor) : undefined)
    .orderBy(desc(apiKeys.id))
    .limit(limit + 1);
  return toPage(rows.map(presentKey), limit);
}

/** Gives how many of them had not been revoked before. */
export function revokeKeys(ctx: Context, ids: string[]): Promise<number> {
  return transact(ctx, async (tx) => {
    const rows = await tx.db
      .update(apiKeys)
      .set({ revokedAt: tx.clock.now() })
      .where(and(inArray(apiKeys.id, ids), isNull(apiKeys.revokedAt)))
      .returning();
    await apply(tx, { audit: rows.map(({ id, name }) => ({ action: "key.revoke", subjectId: id, detail: { name } })) });
    return rows.length;
  });
}

export async function revokeKey(ctx: Context, id: string): Promise<void> {
  if (!isId(id) || (await revokeKeys(ctx, [id])) === 0) throw noSuch("working API key");
}
