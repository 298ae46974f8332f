import { apiKeys, users } from "@/db/schema/access";
import type { Context } from "@/lib/ledger/context";

/** Gives what tells a user or a key from another of its name, or null if it has no namesake. */
export type Tagger = (id: string, name: string) => string | null;

/** A key is told by its ending. A user is told by their address, which only an admin may read, or else by their id. */
export async function readTagger({ db, vault, actor }: Context): Promise<Tagger> {
  const isAdmin = actor.permissions.includes("admin");
  const known = [
    ...(await db.select().from(apiKeys)).map(({ id, name, ending }) => ({ id, name, tag: `slk_…${ending}` })),
    ...(await db.select().from(users)).map(({ id, name, address }) => ({
      id,
      name,
      tag: isAdmin ? vault.open(address) : undefined,
    })),
  ];
  return (id, name) =>
    known.some((other) => other.name === name && other.id !== id)
      ? (known.find((one) => one.id === id)?.tag ?? `id …${id.slice(-4)}`)
      : null;
}
