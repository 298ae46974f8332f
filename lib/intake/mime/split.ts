import { type Address, formatSender } from "@/lib/base/address";
import type { Submission } from "@/lib/intake/messages/create";
import { type Addressee, MOST_RECIPIENTS } from "@/lib/intake/messages/recipients";
import type { Context } from "@/lib/ledger/context";
import type { RecipientKind } from "@/lib/policy/vocabulary";
import type { Translation } from "./translate";

type Group = [Addressee, ...Addressee[]];

/** The key of the part of a mail that begins with this address. */
export const partKey = ({ vault }: Context, key: string, { folded }: Address): string =>
  `${key.slice(0, 180)}:${vault.hash("key", `${key} ${folded}`).slice(0, 16)}`;

/** Blind copies never go together without someone shown, since most providers would show the first to the others. */
function inGroups(recipients: readonly Addressee[]): Group[] {
  const groups: Group[] = [];
  for (const one of recipients) {
    const last = groups.at(-1);
    if (last && last[0].kind !== "bcc" && last.length < MOST_RECIPIENTS) last.push(one);
    else groups.push([one]);
  }
  return groups;
}

function listsOf(group: Group, shown: readonly Addressee[]): Partial<Record<RecipientKind, string | string[]>> {
  const [first] = group;
  // With nobody else to show, it can be an ordinary mail, which every provider carries.
  if (first.kind === "bcc") return { [shown.length === 0 ? "to" : "bcc"]: first.address };
  const as = (wanted: RecipientKind): string[] => group.filter(({ kind }) => kind === wanted).map(formatSender);
  return { to: first.kind === "to" ? as("to") : undefined, cc: as("cc"), bcc: as("bcc") };
}

/** The messages that a mail asks for. The first has the mail's own key, unless that is taken or all are blind copies. */
export function splitMail(ctx: Context, mail: Translation, isKeyTaken = false): Submission[] {
  const { key, content, relayed, shown, recipients } = mail;
  const firstHasKey = !isKeyTaken && (recipients.length === 1 || recipients[0]?.kind !== "bcc");
  const groups = inGroups(recipients);
  const shared = groups.length > 1 ? {} : undefined;
  return groups.map((group, index) => {
    const mailed = new Set(group.map(({ folded }) => folded));
    const onlyShown = shown
      .filter(({ folded }) => !mailed.has(folded))
      .map(({ kind, name, address }) => ({ kind, name, address }));
    return {
      key: index === 0 && firstHasKey ? key : partKey(ctx, key, group[0]),
      relayed: { ...relayed, onlyShown, shared },
      request: { ...content, ...listsOf(group, shown) },
    };
  });
}
