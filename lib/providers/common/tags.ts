import type { Mail } from "../provider";
import { TAG_NAME } from "./events";

export interface TagRule {
  name: RegExp;
  value: RegExp;
}

/** What SES and Resend take. */
export const PLAIN_WORDS: TagRule = { name: /^[\w-]{1,256}$/, value: /^[\w-]{1,256}$/ };

/** The ledger keeps every tag, so one that a provider would refuse the mail for is only left out of its request. */
export function tagsThatFit({ tags = {} }: Mail, rule: TagRule): [name: string, value: string][] {
  // Postmark refuses two names that differ only in case.
  const taken = new Set([TAG_NAME]);
  return Object.entries(tags).filter(([name, value]) => {
    const fits = rule.name.test(name) && rule.value.test(value) && !taken.has(name.toLowerCase());
    if (fits) taken.add(name.toLowerCase());
    return fits;
  });
}
