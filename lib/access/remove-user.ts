import { and, eq, inArray } from "drizzle-orm";
import { z } from "zod";
import { type ApiKeyRow, apiKeys, credentials, setupLinks, users } from "@/db/schema/access";
import { flagInput } from "@/lib/base/parse";
import { apply } from "@/lib/ledger/apply";
import type { Context } from "@/lib/ledger/context";
import { keyView, presentKey, revokeKeys } from "./api-keys";
import { changingUsers, keepAnAdmin, readUser } from "./users";

export const removalQuery = z.strictObject({
  revokeAllKeys: flagInput.describe("Also revoke their keys that can only `send`."),
});

export const grantsView = z.object({
  keys: z.array(keyView).describe("Their working keys with more than `send`. Removal revokes these."),
  sendOnlyKeys: z.array(keyView).describe("An app may depend on these, so only `revokeAllKeys` revokes them."),
  invitations: z
    .array(z.object({ id: z.uuid(), name: z.string() }))
    .describe(
      "The users whom they invited, or made a setup link for, and who have not used it. Removal revokes these.",
    ),
});
export type Grants = z.output<typeof grantsView>;

const idsOf = (rows: readonly { id: string }[]): string[] => rows.map(({ id }) => id);

/** With the keys that those keys made, and so on, since whoever held one may hold the rest. */
async function keysMadeBy({ db }: Context, userId: string): Promise<ApiKeyRow[]> {
  const makers = new Set([userId]);
  const keys = await db.select().from(apiKeys).orderBy(apiKeys.id);
  // A set's loop also visits what is added during it.
  for (const maker of makers) for (const key of keys) if (key.createdBy?.id === maker) makers.add(key.id);
  return keys.filter(({ id }) => makers.has(id));
}

async function unusedInvitations({ db, clock }: Context, inviters: string[]): Promise<Grants["invitations"]> {
  const rows = await db
    .select({
      id: users.id,
      name: users.name,
      isVouchedFor: users.emailVerified,
      ways: db.$count(credentials, eq(credentials.userId, users.id)),
      linkExpiresAt: setupLinks.expiresAt,
    })
    .from(users)
    .leftJoin(setupLinks, eq(setupLinks.userId, users.id))
    .where(inArray(users.invitedBy, inviters))
    .orderBy(users.id);
  return rows
    .filter(
      ({ isVouchedFor, ways, linkExpiresAt }) => (isVouchedFor && ways === 0) || (linkExpiresAt ?? 0) > clock.now(),
    )
    .map(({ id, name }) => ({ id, name }));
}

/** The access that a user has given to others, and that would outlast their own. */
export async function grantsOf(ctx: Context, userId: string): Promise<Grants> {
  await readUser(ctx, userId);
  const made = await keysMadeBy(ctx, userId);
  const working = made
    .filter(({ revokedAt, expiresAt }) => revokedAt === null && (expiresAt ?? Infinity) > ctx.clock.now())
    .map(presentKey);
  const sendOnlyKeys = working.filter(({ scopes }) => scopes.every((scope) => scope === "send"));
  const invitations = await unusedInvitations(ctx, [userId, ...idsOf(made)]);
  return {
    keys: working.filter((key) => !sendOnlyKeys.includes(key)),
    sendOnlyKeys,
    invitations: invitations.filter(({ id }) => id !== userId),
  };
}

async function revokeInvitations({ db }: Context, ids: string[]): Promise<void> {
  await db.delete(setupLinks).where(inArray(setupLinks.userId, ids));
  // Single sign-on needs no link, only an address that an admin vouches for.
  await db
    .update(users)
    .set({ emailVerified: false })
    .where(and(inArray(users.id, ids), eq(db.$count(credentials, eq(credentials.userId, users.id)), 0)));
}

/** Their sessions, credentials and links go with them, and their audit rows stay. Gives what they had granted. */
export function removeUser(
  ctx: Context,
  id: string,
  { revokeAllKeys }: z.output<typeof removalQuery>,
): Promise<Grants> {
  return changingUsers(ctx, async (tx) => {
    const user = await readUser(tx, id);
    await keepAnAdmin(tx, user);
    const grants = await grantsOf(tx, id);
    const { keys, sendOnlyKeys, invitations } = grants;
    await revokeKeys(tx, idsOf(revokeAllKeys ? [...keys, ...sendOnlyKeys] : keys));
    await revokeInvitations(tx, idsOf(invitations));
    await tx.db.delete(users).where(eq(users.id, id));
    const revokedInvitations = invitations.length > 0 ? invitations.map(({ name }) => name) : undefined;
    await apply(tx, {
      audit: [{ action: "user.remove", subjectId: id, detail: { name: user.name, revokedInvitations } }],
    });
    return grants;
  });
}
