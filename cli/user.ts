import { removeUser } from "@/lib/access/remove-user";
import { inviteUser, issueSetupLink } from "@/lib/access/setup";
import { listUsers, newUserInput, setRole, userWithAddress } from "@/lib/access/users";
import { isProblem, SettingsError } from "@/lib/base/errors";
import { parseInput } from "@/lib/base/parse";
import type { Role } from "@/lib/base/roles";
import { SYSTEM } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";
import { openRuntime } from "@/lib/runtime/runtime";
import { loadSettings } from "@/lib/settings/load";

async function onLedger(work: (ctx: Context) => Promise<string>): Promise<void> {
  const runtime = await openRuntime(loadSettings());
  try {
    console.log(await work({ ...runtime.ctx, actor: { ...SYSTEM, id: "command-line", name: "The command line" } }));
  } catch (error) {
    throw isProblem(error) && error.details.field ? new SettingsError(error.message) : error;
  } finally {
    await runtime.close();
  }
}

async function idOf(ctx: Context, email: string): Promise<string> {
  const user = await userWithAddress(ctx, email);
  if (!user) throw new Error("No user has that address. `sendledger user list` shows them all.");
  return user.id;
}

const withLink = (url: string): string =>
  `They choose a password with this link, which works once, for three days:\n  ${url}`;

export const add = (email: string, options: { name: string; role: Role }): Promise<void> =>
  onLedger(async (ctx) => {
    const { user, setupUrl } = await inviteUser(ctx, parseInput(newUserInput, { email, ...options }));
    return `Added ${user.name} as ${user.role}. ${withLink(setupUrl)}`;
  });

export const list = (): Promise<void> =>
  onLedger(async (ctx) => {
    const { items } = await listUsers(ctx, { limit: 100_000 });
    return items.map(({ email, role, name }) => [email, role, name].join("\t")).join("\n") || "There are no users.";
  });

export const role = (email: string, role: Role): Promise<void> =>
  onLedger(async (ctx) => `${(await setRole(ctx, await idOf(ctx, email), role)).name} is now ${role}.`);

export const reset = (email: string): Promise<void> =>
  onLedger(async (ctx) => withLink(await issueSetupLink(ctx, await idOf(ctx, email))));

const naming = (heading: string, things: readonly { name: string }[]): string =>
  things.length > 0 ? `\n${heading}: ${things.map(({ name }) => name).join(", ")}` : "";

export const remove = (email: string, { revokeAllKeys = false }: { revokeAllKeys?: boolean }): Promise<void> =>
  onLedger(async (ctx) => {
    const { keys, sendOnlyKeys, invitations } = await removeUser(ctx, await idOf(ctx, email), { revokeAllKeys });
    return [
      "Removed the user and ended their sessions.",
      naming("Revoked their keys", revokeAllKeys ? [...keys, ...sendOnlyKeys] : keys),
      naming("Revoked their invitations of", invitations),
      naming("Their keys that can only send go on working", revokeAllKeys ? [] : sendOnlyKeys),
    ].join("");
  });
