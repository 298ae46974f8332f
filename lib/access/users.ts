import { and, eq, gt, inArray, isNotNull, ne, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { lockName } from "@/db/database";
import { apiKeys, credentials, type UserRow, users } from "@/db/schema/access";
import { iso } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { isId, newId } from "@/lib/base/ids";
import { addressInput } from "@/lib/base/parse";
import { ROLES, type Role } from "@/lib/base/roles";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { type Page, type pageQuery, toPage } from "@/lib/ledger/page";
import { OIDC_PROVIDER, PASSWORD_PROVIDER } from "./auth";
import { loginOf } from "./login";
import { actorNameInput } from "./permissions";

export const roleInput = z.enum(ROLES);
export const newUserInput = z.strictObject({ name: actorNameInput, email: addressInput, role: roleInput });

export const userView = z
  .object({
    id: z.uuid(),
    name: z.string(),
    email: z.string(),
    role: roleInput,
    signedInAt: z.iso.datetime().nullable(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: "User" });
export type UserView = z.output<typeof userView>;

export const listedUserView = userView.extend({
  canSignIn: z.boolean().describe("They have set a password, or have signed in through the issuer."),
  invitationRevoked: z.boolean().describe("Whoever invited them was removed. A new setup link invites them again."),
});
export type ListedUser = z.output<typeof listedUserView>;

export function presentUser({ vault }: Context, { id, name, address, role, signedInAt, createdAt }: UserRow): UserView {
  return {
    id,
    name,
    email: vault.open(address),
    role,
    signedInAt: iso(signedInAt),
    createdAt: createdAt.toISOString(),
  };
}

async function hasLostAccess({ db, actor }: Context): Promise<boolean> {
  if (actor.kind === "user") return (await db.$count(users, eq(users.id, actor.id))) === 0;
  return isId(actor.id) && (await db.$count(apiKeys, and(eq(apiKeys.id, actor.id), isNotNull(apiKeys.revokedAt)))) > 0;
}

/**
 * Changes to who has access take turns. So two at once can neither make two first admins nor remove the last two, and
 * nobody makes a key or an invitation while they are being removed.
 */
export function changingUsers<T>(ctx: Context, change: (tx: Context) => Promise<T>): Promise<T> {
  return transact(ctx, async (tx) => {
    await lockName(tx.db, "users");
    if (await hasLostAccess(tx)) throw new Problem("unauthenticated", "Your access has just been removed.");
    return change(tx);
  });
}

export async function hasUsers({ db }: Context): Promise<boolean> {
  return (await db.select({ id: users.id }).from(users).limit(1)).length > 0;
}

export async function readUser({ db }: Context, id: string): Promise<UserRow> {
  const [user] = isId(id) ? await db.select().from(users).where(eq(users.id, id)) : [];
  if (!user) throw noSuch("user");
  return user;
}

export async function userWithAddress(ctx: Context, email: string): Promise<UserRow | undefined> {
  const [user] = await ctx.db
    .select()
    .from(users)
    .where(eq(users.email, loginOf(ctx, email)));
  return user;
}

/** Has a password that is allowed, or has come through the issuer before. An unused invitation proves nothing. */
function canSignIn({ db, settings: { oidc } }: Context): SQL<boolean> {
  const ways = [...(oidc ? [OIDC_PROVIDER] : []), ...(oidc?.only ? [] : [PASSWORD_PROVIDER])];
  const holders = db.select({ id: credentials.userId }).from(credentials).where(inArray(credentials.providerId, ways));
  return sql`${inArray(users.id, holders)}`;
}

export async function listUsers(
  ctx: Context,
  { limit, cursor }: z.output<typeof pageQuery>,
): Promise<Page<ListedUser>> {
  const rows = await ctx.db
    .select({ user: users, canSignIn: canSignIn(ctx) })
    .from(users)
    .where(cursor ? gt(users.id, cursor) : undefined)
    .orderBy(users.id)
    .limit(limit + 1);
  return toPage(
    rows.map(({ user, canSignIn }) => ({
      ...presentUser(ctx, user),
      canSignIn,
      invitationRevoked: !user.emailVerified,
    })),
    limit,
  );
}

export function addUser(ctx: Context, { name, email, role }: z.output<typeof newUserInput>): Promise<UserRow> {
  return changingUsers(ctx, async (tx) => {
    const now = new Date(tx.clock.now());
    const [user] = await tx.db
      .insert(users)
      .values({
        id: newId(now.getTime()),
        name,
        role,
        email: loginOf(tx, email.folded),
        // An admin vouches for it, which lets an OIDC identity with that address sign in as this user.
        emailVerified: true,
        invitedBy: tx.actor.id,
        address: tx.vault.seal(email.folded),
        createdAt: now,
        updatedAt: now,
      })
      .onConflictDoNothing()
      .returning();
    if (!user) throw new Problem("invalid_field", "A user already has that address.", { field: "email" });
    await apply(tx, { audit: [{ action: "user.add", subjectId: user.id, detail: { name, role } }] });
    return user;
  });
}

export async function keepAnAdmin(tx: Context, leaving: UserRow): Promise<void> {
  if (leaving.role !== "admin") return;
  const others = await tx.db
    .select({ canSignIn: canSignIn(tx) })
    .from(users)
    .where(and(eq(users.role, "admin"), ne(users.id, leaving.id)));
  if (others.length === 0)
    throw new Problem("wrong_state", "This is the only admin. Make another user an admin first.");
  if (
    others.some((other) => other.canSignIn) ||
    (await tx.db.$count(credentials, eq(credentials.userId, leaving.id))) === 0
  )
    return;
  throw new Problem("wrong_state", "This is the only admin who can sign in. Another admin must sign in first.");
}

export function setRole(ctx: Context, id: string, role: Role): Promise<UserView> {
  return changingUsers(ctx, async (tx) => {
    const user = await readUser(tx, id);
    if (user.role !== role) {
      await keepAnAdmin(tx, user);
      await tx.db.update(users).set({ role }).where(eq(users.id, id));
      await apply(tx, {
        audit: [{ action: "user.set_role", subjectId: id, detail: { name: user.name, from: user.role, to: role } }],
      });
    }
    return presentUser(tx, { ...user, role });
  });
}
