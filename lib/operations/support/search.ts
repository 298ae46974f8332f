import { type SQL, sql } from "drizzle-orm";
import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { asBuffer } from "@/db/columns";
import { anyId, query } from "@/db/database";
import { deliveries, type Envelope } from "@/db/schema/messages";
import { type Address, mailboxOf, maskAddress, parseAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { isId } from "@/lib/base/ids";
import { textInput } from "@/lib/base/parse";
import { findMessages } from "@/lib/intake/messages/list";
import { type Context, report } from "@/lib/ledger/context";
import { messageView } from "@/lib/ledger/views";
import { epochMs } from "@/lib/reports/window";
import { section } from "@/lib/settings/fields";

export const searchBody = section({ text: textInput(500).trim().min(1) });

const personFound = z.object({
  id: z.string(),
  addressMasked: z.string(),
  match: z.enum(["address", "account", "same_mailbox", "similar_address"]),
  lastMessageAt: z.iso.datetime(),
});
export type PersonFound = z.output<typeof personFound>;

export const searchView = z.object({ people: z.array(personFound), messages: z.array(messageView) });
export type SearchResults = z.output<typeof searchView>;

const MOST_RESULTS = 10;
/** `info@` has many domains, and each must be opened to be compared. */
const MOST_CANDIDATES = 2000;
/** Two edits cover a swapped pair of letters, the commonest slip. */
const MOST_EDITS = 2;

/** The address in whatever was pasted from a ticket: a name and brackets, `mailto:`, quotes, stray spaces, a full stop. */
export function addressIn(text: string): Address | null {
  const plain = text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replaceAll("’", "'")
    .replace(/\s*(?:@|%40|[[(]at[\])])\s*/gi, "@");
  const word = plain.split(/[\s<>()[\],;:"“”‘]+/).find((part) => part.includes("@")) ?? "";
  return parseAddress(word.replace(/^['`*]+/, "").replace(/\?.*$|[.!'`*]+$/, ""));
}

/** Each recipient of the matching messages, the most recently mailed first. */
async function recipients(
  { db, vault }: Context,
  where: SQL,
  limit: number,
): Promise<{ to: string; person: Omit<PersonFound, "match"> }[]> {
  const rows = await query<{ id: string; envelope: Uint8Array; createdAt: number }>(
    db,
    sql`select address_hash as id, envelope, ${epochMs(sql`created_at`)} as "createdAt" from (
        select distinct on (address_hash) * from messages where ${where} order by address_hash, id desc
      ) newest order by newest.id desc limit ${limit}`,
  );
  return rows.map(({ id, envelope, createdAt }) => {
    const { to } = vault.open<Envelope>(asBuffer(envelope));
    return { to, person: { id, addressMasked: maskAddress(to), lastMessageAt: iso(createdAt) } };
  });
}

async function byAddress(ctx: Context, address: Address): Promise<PersonFound[]> {
  const { hash } = ctx.vault;
  const exact = sql`address_hash = ${hash("address", address.folded)}`;
  const mailbox = mailboxOf(address);
  const sameMailbox = sql`not ${exact} and (address_hash = ${hash("address", mailbox)}
    or id = any(array(select message_id from links where mailbox_hash = ${hash("mailbox", mailbox)})))`;
  const sameName = sql`not ${exact} and local_part_hash = ${hash("local-part", address.localPart)}`;
  const isSlip = ({ to }: { to: string }): boolean =>
    distance(to.slice(to.lastIndexOf("@") + 1), address.domain) <= MOST_EDITS;
  return [
    ...(await recipients(ctx, exact, 1)).map(matchedBy("address")),
    ...(await recipients(ctx, sameName, MOST_CANDIDATES)).filter(isSlip).map(matchedBy("similar_address")),
    ...(await recipients(ctx, sameMailbox, MOST_RESULTS)).map(matchedBy("same_mailbox")),
  ];
}

const matchedBy =
  (match: PersonFound["match"]) =>
  ({ person }: { person: Omit<PersonFound, "match"> }): PersonFound => ({ ...person, match });

async function messageIds({ db, vault }: Context, text: string): Promise<string[]> {
  const id = isId(text) ? text : null;
  const rows = await query<{ id: string }>(
    db,
    sql`select id from messages where id = ${id}::uuid or key_hash = ${vault.hash("key", text)} or reference_hash = ${vault.hash("reference", text)}
      union select message_id from receipts where provider_message_id in (${text}, ${text.replace(/^<|>$/g, "")})
      union select message_id from links where verification_id = ${id}::uuid
      order by id desc limit ${MOST_RESULTS}`,
  );
  return rows.map((row) => row.id);
}

/** Takes an address, an account id, a reference, a key, or the id of a message, of a verification or from a provider. */
export function search(ctx: Context, text: string): Promise<SearchResults> {
  return report(ctx, async (read) => {
    const address = addressIn(text);
    const ofAccount = await recipients(read, sql`account_hash = ${ctx.vault.hash("account", text)}`, MOST_RESULTS);
    const people = [...(address ? await byAddress(read, address) : []), ...ofAccount.map(matchedBy("account"))];
    return {
      people: people
        .filter(({ id }, index) => people.findIndex((other) => other.id === id) === index)
        .slice(0, MOST_RESULTS),
      messages: await findMessages(read, anyId(deliveries.id, await messageIds(read, text)), MOST_RESULTS),
    };
  });
}
