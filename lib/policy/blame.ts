const LONGEST_TEXT = 2000;
const ADDRESS = /[\w!#$%&*+/^`{|}~.'-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){1,8}/g;
const CODE = /(?<![\w.])[45][0-5]\d(?=[ -])/;
/** What stands before an address that is only mentioned: someone to write to, the envelope, or a mail's id. */
const ASIDE =
  /(?:contact|write to|e?-?mail us at|help|support|questions|report|\bfrom|\bid|mailto)(?: us)?(?: at| to)?\W{1,4}$/;
const HELP_DESK = /^(?:postmaster|abuse|mailer-daemon)@/;

/** A server may drop a plus-tag, or rewrite the domain to a host under it. */
function isSameMailbox(named: string, address: string): boolean {
  const [[name, domain = ""], [ownName, ownDomain = ""]] = [named.split(/(?:\+.*)?@/), address.split(/(?:\+.*)?@/)];
  return name === ownName && (`.${domain}`.endsWith(`.${ownDomain}`) || `.${ownDomain}`.endsWith(`.${domain}`));
}

/** The address that a failure is about, in lower case, if its text names one that is not the recipient's. */
export function otherAddressBlamed(diagnostic: string, recipient: string): string | null {
  const [text = ""] = diagnostic.slice(0, LONGEST_TEXT).toLowerCase().split("original message:");
  const named = [...text.matchAll(ADDRESS)]
    .map(({ 0: found, index }) => ({ address: found.replace(/^['`]/, ""), index }))
    .filter(
      ({ address, index }) => !HELP_DESK.test(address) && !address.includes("*") && !ASIDE.test(text.slice(0, index)),
    );
  // A report begins with its recipient, and quotes the server's own words after their code.
  const replyAt = text.search(CODE);
  const blamed = named.find(({ index }) => index > replyAt) ?? named[0];
  return blamed && !isSameMailbox(blamed.address, recipient.toLowerCase()) ? blamed.address : null;
}
