// The page runs this too, to say what will be hidden before a note is saved. So it imports nothing of Node's.

export type Hidden = "address" | "link" | "secret";

const LINK = /\b[a-z][a-z\d+.-]{1,30}:\/\/[^\s<>"]*[^\s<>".,;:!?)\]']/gi;
const ADDRESS = /(?<![\p{L}\p{N}*])[\p{L}\p{N}][\p{L}\p{N}!#$%&'+^_{|}~.-]{0,127}(?:@|%40)(?=[\p{L}\p{N}])/gu;
const SECRET = /\b(?:slv|slk|whsec)_[\w+/=-]{16,}|\b(?:Bearer|Basic) +(?=[a-z]*[^a-z\s])[\w.~+/=-]{12,}/g;

/** A password before the host, a path that proves or resets something, or a parameter that carries a credential. */
const SIGNS_IN = [
  /:\/\/[^/@]*:[^/@]*@/,
  /\/(?:verify|verification|confirm|activate|reset|magic|invite|unsubscribe|auth|login|sign-?in|set-?up)[\w-]*[/?#]./i,
  /[?&#](?:t|[\w-]*(?:token|code|key|secret|sig|signature|otp|password|jwt|auth))=/i,
  /[?&][\w-]+=(?=[\w.-]*\d)[\w.-]{20,}/,
];

/**
 * A note as it is kept, and what was taken out. Everyone who can read the ledger can read it, so a link to a ticket
 * stays, while an address is masked and whatever could sign someone in is hidden.
 */
export function hideInNote(note: string): { text: string; hidden: Hidden[] } {
  const hidden = new Set<Hidden>();
  const hide = (kind: Hidden, shown: string): string => {
    hidden.add(kind);
    return shown;
  };
  const text = note
    .replace(LINK, (link) => (SIGNS_IN.some((sign) => sign.test(link)) ? hide("link", "[link hidden]") : link))
    .replace(SECRET, () => hide("secret", "[hidden]"))
    .replace(ADDRESS, () => hide("address", "***@"));
  return { text, hidden: [...hidden] };
}
