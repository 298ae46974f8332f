import { z } from "zod";
import { type Address, parseAddress, parseSender } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { withReadName } from "@/lib/intake/mime/header-values";
import { RECIPIENT_KINDS, type RecipientKind } from "@/lib/policy/vocabulary";

export const MOST_RECIPIENTS = 50;

export interface Named extends Address {
  name: string | null;
}

export interface Addressee extends Named {
  kind: RecipientKind;
}

/** Two addresses in one text must not pass for a name and an address, or the first would go unmailed. */
function parseNamed(text: string): Named | null {
  const party = text.length <= 1000 && !/[\r\n]/.test(text.trim()) ? parseSender(withReadName(text)) : null;
  const address = party && parseAddress(party.address);
  const hidesAnother = /@.*[,;>]/.test(
    text.slice(0, Math.max(0, text.lastIndexOf("<"))).replace(/"(?:[^"\\]|\\.)*"/g, ""),
  );
  return party && address && !hidesAnother ? { ...address, name: party.name } : null;
}

export const recipientsInput = z
  .union([z.string(), z.array(z.string()).max(MOST_RECIPIENTS * 2)], "must be an address, or a list of at most 50")
  .transform((given, context): Named[] =>
    [given].flat().flatMap((text, index) => {
      const named = parseNamed(text);
      if (named) return named;
      context.addIssue({
        code: "custom",
        path: Array.isArray(given) ? [index] : [],
        params: { address: true },
        message:
          "must be one email address, such as ann@example.com or Ann Lee <ann@example.com>. Give several as a list",
      });
      return [];
    }),
  );

/** Everyone to be mailed, in order. An address that is given twice keeps its first place. */
export function addresseesOf(lists: Partial<Record<RecipientKind, Named[]>>): [Addressee, ...Addressee[]] {
  const [first, ...others] = RECIPIENT_KINDS.flatMap((kind) =>
    (lists[kind] ?? []).map((named) => ({ ...named, kind })),
  ).filter(({ folded }, index, all) => all.findIndex((other) => other.folded === folded) === index);
  if (!first || lists.to?.length === 0)
    throw new Problem("invalid_field", "to must name at least one address.", { field: "to" });
  if (others.length >= MOST_RECIPIENTS)
    throw new Problem("invalid_field", `to, cc and bcc may name ${MOST_RECIPIENTS} addresses in all.`, {
      field: others.at(-1)?.kind,
    });
  return [first, ...others];
}
