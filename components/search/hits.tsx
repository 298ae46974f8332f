import { type LucideIcon, Mail, Mails, ShieldBan, UserRound } from "lucide-react";
import type { ReactNode } from "react";
import type { PersonFound, SearchResults } from "@/lib/operations/support/search";
import { withParams } from "../data/api";
import { StateBadge } from "../messages/state-badge";
import { Badge } from "../ui/badge";

export interface Hit {
  href: string;
  icon: LucideIcon;
  label: string;
  /** Whose it is. */
  detail?: string;
  badge?: ReactNode;
  time?: string;
  loose?: boolean;
}

export function MatchBadge({ match, loose }: Pick<PersonFound, "match" | "loose">): ReactNode {
  if (match === "similar_address") return <Badge tone="warn">Mistyped domain?</Badge>;
  if (match === "same_mailbox") return <Badge>Same mailbox</Badge>;
  return loose ? <Badge tone="warn">Similar account id</Badge> : <Badge tone="good">This {match}</Badge>;
}

export const nameAccount = ({ app, accountId }: { app: string; accountId: string | null }, hasApps: boolean): string =>
  [accountId && `Account ${accountId}`, hasApps && `app ${app}`].filter(Boolean).join(", ");

/** An account that matched has a row of its own, which opens on its case. */
function hitsOfPerson(person: PersonFound, hasApps: boolean): Hit[] {
  const { id, addressMasked, match, loose, accounts, lastMessageAt } = person;
  const hit = { icon: UserRound, label: addressMasked, badge: <MatchBadge {...person} />, time: lastMessageAt, loose };
  if (match !== "account")
    return [{ ...hit, href: `/people/${id}`, detail: accounts.map((one) => nameAccount(one, hasApps)).join(" · ") }];
  return accounts.map((account) => ({
    ...hit,
    href: withParams(`/people/${id}`, { account: account.id }),
    detail: nameAccount(account, hasApps),
  }));
}

/** A ticket asks about a person, so their page opens, with this message's case on top and its timeline a link away. */
function hitOfMessage(message: SearchResults["messages"][number], hasApps: boolean): Hit {
  const { id, personId, toMasked, subject, template, stream, reference, state, createdAt, loose } = message;
  return {
    href: withParams(`/people/${personId}`, { message: id }),
    icon: Mail,
    label: `${subject || template || stream}${reference ? ` ${reference}` : ""} to ${toMasked}`,
    detail: nameAccount(message, hasApps),
    badge: (
      <>
        {loose && <Badge tone="warn">Only similar</Badge>}
        <StateBadge state={state} />
      </>
    ),
    time: createdAt,
    loose,
  };
}

/** Whatever matches exactly comes first, since Enter opens the first. */
export function hitsOf({ people, messages, suppressed = [], more }: SearchResults, hasApps: boolean): Hit[] {
  const reference = more?.messages ? messages[0]?.reference : null;
  const hits: Hit[] = [
    ...people.flatMap((person) => hitsOfPerson(person, hasApps)),
    ...suppressed.map(({ id, addressMasked }) => ({
      href: `/people/${id}`,
      icon: ShieldBan,
      label: addressMasked,
      detail: "No mail. It is, or was, suppressed.",
      badge: <MatchBadge match="address" loose={false} />,
    })),
    ...messages.map((message) => hitOfMessage(message, hasApps)),
  ];
  hits.sort((a, b) => Number(a.loose ?? false) - Number(b.loose ?? false));
  if (!reference) return hits;
  const href = withParams("/messages", { reference });
  return [...hits, { href, icon: Mails, label: `All messages with the reference ${reference}` }];
}
