import { and, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { asBuffer } from "@/db/columns";
import { anyId, anyText, query } from "@/db/database";
import { deliveries, type Envelope } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { type Address, mailboxOf, maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { foldId } from "@/lib/base/fold";
import { isId } from "@/lib/base/ids";
import { textInput } from "@/lib/base/parse";
import { findMessages } from "@/lib/intake/messages/list";
import { ownHashes } from "@/lib/ledger/apps";
import { type Context, report } from "@/lib/ledger/context";
import { withSubjects } from "@/lib/ledger/messages/readable";
import { listedMessageView } from "@/lib/ledger/messages/views";
import { epochMs } from "@/lib/reports/window";
import { section } from "@/lib/settings/fields";
import { accountsAt, accountView } from "./accounts";
import { addressesIn, idsWithin, wholeIds } from "./pasted";

export const searchBody = section({ text: textInput(500).trim().min(1) });

const loose = z.boolean().describe("It is only like the text. Exact matches come first.");

const personFound = z.object({
  id: z.string(),
  addressMasked: z.string(),
  match: z.enum(["address", "account", "similar_address", "same_mailbox"]),
  loose,
  accounts: z.array(accountView).describe("Those that match, or for an address all that have mail there."),
  lastMessageAt: z.iso.datetime(),
});
export type PersonFound = z.output<typeof personFound>;

export const searchView = z.object({
  people: z.array(personFound),
  messages: z.array(listedMessageView.extend({ loose, personId: z.string() })),
  suppressed: z
    .array(personFound.pick({ id: true, addressMasked: true }))
    .optional()
    .describe("People with that address who have a suppression and no mail, if there are any."),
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

interface Recipient extends Pick<PersonFound, "id" | "addressMasked" | "lastMessageAt"> {
  to: string;
}

interface Candidate extends Recipient, Pick<PersonFound, "match" | "loose"> {
  /** Which of their mail matched, unless all of it did. */
  where?: SQL;
}

/** Each recipient of the matching messages, the most recently mailed first. */
async function recipients({ db, vault }: Context, where: SQL, limit: number): Promise<Recipient[]> {
  const rows = await query<{ id: string; envelope: Uint8Array; createdAt: number }>(
    db,
    sql`select address_hash as id, envelope, ${epochMs(sql`created_at`)} as "createdAt" from (
        select distinct on (address_hash) * from messages where ${where} order by address_hash, id desc
      ) newest order by newest.id desc limit ${limit}`,
  );
  return rows.map(({ id, envelope, createdAt }) => {
    const { to } = vault.open<Envelope>(asBuffer(envelope));
    return { to, id, addressMasked: maskAddress(to), lastMessageAt: iso(createdAt) };
  });
}

async function byAddress(ctx: Context, address: Address): Promise<Candidate[]> {
  const { hash } = ctx.vault;
  const exact = sql`address_hash = ${hash("address", address.folded)}`;
  const mailbox = mailboxOf(address);
  const sameMailbox = sql`not ${exact} and (address_hash = ${hash("address", mailbox)}
    or id = any(array(select message_id from links where mailbox_hash = ${hash("mailbox", mailbox)})))`;
  const sameName = sql`not ${exact} and local_part_hash = ${hash("local-part", address.localPart)}`;
  const isSlip = ({ to }: { to: string }): boolean =>
    distance(to.slice(to.lastIndexOf("@") + 1), address.domain) <= MOST_EDITS;
  return [
    ...(await recipients(ctx, exact, 1)).map(matchedBy("address", false)),
    ...(await recipients(ctx, sameName, MOST_CANDIDATES)).filter(isSlip).map(matchedBy("similar_address", true)),
    ...(await recipients(ctx, sameMailbox, MOST_RESULTS)).map(matchedBy("same_mailbox", true)),
  ];
}

const matchedBy =
  (match: PersonFound["match"], loose: boolean, where?: SQL) =>
  (recipient: Recipient): Candidate => ({ ...recipient, match, loose, where });

const isOneOf = (ctx: Context, kind: "account" | "reference" | "key", ids: readonly string[]): SQL =>
  anyText(
    sql.raw(`${kind}_hash`),
    ids.flatMap((id) => ownHashes(ctx, kind, id)),
  );

/** Matches an account id or a reference in any case, and with or without `#`, dashes and spaces. */
function isLike(ctx: Context, kind: "account" | "reference", ids: readonly string[]): SQL {
  const folded = ids.map(foldId);
  const hashes = folded.map((id) => ctx.vault.hash(kind, id));
  return sql`(${isOneOf(ctx, kind, folded)} or ${anyText(sql.raw(`folded_${kind}_hash`), hashes)})`;
}

interface Matches {
  people: Candidate[];
  messages: { id: string; personId: string; loose: boolean; total: number }[];
}

async function byId(ctx: Context, ids: string[]): Promise<Matches> {
  const [account, likeAccount] = [isOneOf(ctx, "account", ids), isLike(ctx, "account", ids)];
  const uuids = ids.filter(isId);
  const recased = ids.flatMap((key) => [key.toLowerCase(), key.toUpperCase()]);
  return {
    people: [
      ...(await recipients(ctx, account, MOST_CANDIDATES)).map(matchedBy("account", false, account)),
      ...(await recipients(ctx, likeAccount, MOST_CANDIDATES)).map(matchedBy("account", true, likeAccount)),
    ],
    messages: await query(
      ctx.db,
      sql`select id, address_hash as "personId", bool_and(loose) as loose, count(*) over ()::int as total from (
          select id, false as loose from messages
            where ${anyId(sql`id`, uuids)} or ${isOneOf(ctx, "key", ids)} or ${isOneOf(ctx, "reference", ids)}
          union all select message_id, false from receipts where ${anyText(sql`provider_message_id`, ids)}
          union all select message_id, false from links where ${anyId(sql`verification_id`, uuids)}
          union all select id, true from messages where ${isOneOf(ctx, "key", recased)} or ${isLike(ctx, "reference", ids)}
        ) found join messages using (id) group by id, address_hash order by 3, id desc limit ${MOST_RESULTS}`,
    ),
  };
}

/** The parts of a text are tried only if the whole finds nothing, so that `ORD 1042` does not open order `1042`. */
async function byText(ctx: Context, text: string): Promise<Matches> {
  const whole = await byId(ctx, wholeIds(text));
  return whole.people.length + whole.messages.length > 0 ? whole : byId(ctx, idsWithin(text));
}

async function onlySuppressed(
  { db, vault }: Context,
  address: Address,
): Promise<NonNullable<SearchResults["suppressed"]>> {
  const id = vault.hash("address", address.folded);
  const entries = await db.$count(suppressions, and(eq(suppressions.addressHash, id), isNotNull(suppressions.address)));
  return entries > 0 ? [{ id, addressMasked: maskAddress(address.address) }] : [];
}

const MATCHES = personFound.shape.match.options;

/** Takes an address, an account id, a reference, a key, or the id of a message, of a verification or from a provider. */
export function search(ctx: Context, text: string): Promise<SearchResults> {
  return report(ctx, async (read) => {
    const { people: candidates, messages: matched } = await byText(read, text);
    const suppressed: SearchResults["suppressed"] = [];
    for (const address of addressesIn(text)) {
      const found = await byAddress(read, address);
      candidates.push(...found);
      if (found[0]?.match !== "address") suppressed.push(...(await onlySuppressed(read, address)));
    }
    candidates.sort((a, b) => Number(a.loose) - Number(b.loose) || MATCHES.indexOf(a.match) - MATCHES.indexOf(b.match));
    const distinct = candidates.filter(({ id }, index) => candidates.findIndex((other) => other.id === id) === index);

    const people: PersonFound[] = [];
    for (const { to, where, ...person } of distinct.slice(0, MOST_RESULTS))
      people.push({ ...person, accounts: await accountsAt(read, person.id, text, where) });
    const messageIds = matched.map(({ id }) => id);
    const views = await withSubjects(read, await findMessages(read, anyId(deliveries.id, messageIds), MOST_RESULTS));
    const more = { people: distinct.length - people.length, messages: (matched[0]?.total ?? 0) - matched.length };
    return {
      people,
      messages: matched.flatMap(({ id, personId, loose }) =>
        views.filter((view) => view.id === id).map((view) => ({ ...view, personId, loose })),
      ),
      ...(suppressed.length > 0 && { suppressed }),
      ...(more.people + more.messages > 0 && { more }),
    };
  });
}
