import { type SQL, sql } from "drizzle-orm";
import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { asBuffer } from "@/db/columns";
import { anyId, anyText, query } from "@/db/database";
import { deliveries, type Envelope } from "@/db/schema/messages";
import { type Address, mailboxOf, maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { foldId } from "@/lib/base/fold";
import { isId } from "@/lib/base/ids";
import { textInput } from "@/lib/base/parse";
import { findMessages } from "@/lib/intake/messages/list";
import { ownHashes } from "@/lib/ledger/apps";
import { type Context, report } from "@/lib/ledger/context";
import { withSubjects } from "@/lib/ledger/readable";
import { listedMessageView } from "@/lib/ledger/views";
import { epochMs } from "@/lib/reports/window";
import { section } from "@/lib/settings/fields";
import { addressesIn } from "./pasted";

export const searchBody = section({ text: textInput(500).trim().min(1) });

const personFound = z.object({
  id: z.string(),
  addressMasked: z.string(),
  match: z.enum(["address", "account", "similar_address", "same_mailbox"]),
  lastMessageAt: z.iso.datetime(),
});
export type PersonFound = z.output<typeof personFound>;

export const searchView = z.object({
  people: z.array(personFound),
  messages: z.array(listedMessageView),
  more: z
    .object({ people: z.int(), messages: z.int() })
    .optional()
    .describe("How many more match, if any do. `GET /messages` lists them."),
});
export type SearchResults = z.output<typeof searchView>;

const MOST_RESULTS = 10;
/** `info@` has many domains, and each must be opened to be compared. */
const MOST_CANDIDATES = 2000;
/** Two edits cover a swapped pair of letters, the commonest slip. */
const MOST_EDITS = 2;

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

/** Matches an account id or a reference in any case, and with or without `#`, dashes and spaces. */
function isFolded(ctx: Context, kind: "account" | "reference", text: string): SQL {
  const [exact, stored] = [sql.raw(`${kind}_hash`), sql.raw(`folded_${kind}_hash`)];
  const hashes = [text, foldId(text)].flatMap((one) => ownHashes(ctx, kind, one));
  return sql`(${anyText(exact, hashes)} or ${stored} = ${ctx.vault.hash(kind, foldId(text))})`;
}

async function messageIds(ctx: Context, text: string): Promise<{ ids: string[]; total: number }> {
  const bare = text.replace(/^[<#"'“]+|[>"'”.,]+$/g, "");
  const id = isId(bare) ? bare : null;
  const keys = [text, bare, bare.toLowerCase(), bare.toUpperCase()].flatMap((key) => ownHashes(ctx, "key", key));
  const rows = await query<{ id: string; total: number }>(
    ctx.db,
    sql`select id, count(*) over ()::int as total from (
        select id from messages where id = ${id}::uuid or ${anyText(sql`key_hash`, keys)}
          or ${isFolded(ctx, "reference", text)} or ${isFolded(ctx, "reference", bare)}
        union select message_id from receipts where provider_message_id in (${text}, ${bare})
        union select message_id from links where verification_id = ${id}::uuid
      ) found order by id desc limit ${MOST_RESULTS}`,
  );
  return { ids: rows.map((row) => row.id), total: rows[0]?.total ?? 0 };
}

const MATCHES = personFound.shape.match.options;

/** Takes an address, an account id, a reference, a key, or the id of a message, of a verification or from a provider. */
export function search(ctx: Context, text: string): Promise<SearchResults> {
  return report(ctx, async (read) => {
    const found = (await recipients(read, isFolded(read, "account", text), MOST_CANDIDATES)).map(matchedBy("account"));
    for (const address of addressesIn(text)) found.push(...(await byAddress(read, address)));
    found.sort((a, b) => MATCHES.indexOf(a.match) - MATCHES.indexOf(b.match));
    const people = found.filter(({ id }, index) => found.findIndex((other) => other.id === id) === index);
    const { ids, total } = await messageIds(read, text);
    const more = { people: Math.max(0, people.length - MOST_RESULTS), messages: total - ids.length };
    return {
      people: people.slice(0, MOST_RESULTS),
      messages: await withSubjects(read, await findMessages(read, anyId(deliveries.id, ids), MOST_RESULTS)),
      ...(more.people + more.messages > 0 && { more }),
    };
  });
}
