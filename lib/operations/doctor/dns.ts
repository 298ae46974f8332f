import { Resolver } from "node:dns/promises";
import type { DNSResolver } from "mailauth";
import { rootCause } from "@/lib/base/errors";
import { ok, problem, unanswered, warning } from "@/lib/providers/common/findings";
import type { Finding } from "@/lib/providers/provider";

export interface DnsOptions {
  /** The system's, if there are none. */
  dnsServers: string[];
  dkimSelectors: string[];
}

/** DNS cannot list a domain's selectors. These are only guesses, so finding none proves nothing. */
const COMMON_SELECTORS = ["resend", "s1", "s2", "k1", "krs", "mx", "smtp", "mail", "default", "selector1", "google"];
/** No record has a reason to list this address (RFC 5737), so checking it walks the whole record. */
const STRANGER = "192.0.2.254";
const FOR_EXAMPLES = /(?:^|\.)(?:example\.(?:com|net|org)|example|invalid|localhost)$/;
const SHORTEST_KEY_BITS = 1024;

const notAsked = (check: string, why = "no answer"): Finding =>
  unanswered(warning(check, `DNS could not be asked: ${why}.`, "Run the check again, or set doctor.dnsServers."));

async function checkSpf(domain: string, resolver: DNSResolver): Promise<Finding> {
  const { spf } = await import("mailauth/lib/spf/index.js");
  const { status, lookups } = await spf({ sender: `postmaster@${domain}`, ip: STRANGER, helo: domain, resolver });
  const why = status.comment?.split(": ").at(-1);
  switch (status.result) {
    case "temperror":
      return notAsked("spf", why);
    case "none": {
      const fix = "Publish the TXT record that your provider gives, unless it sends from a bounce domain of its own.";
      return warning("spf", "There is no SPF record.", fix);
    }
    case "pass":
      return problem("spf", "The SPF record lets anyone send as this domain.", "End it with ~all or -all.");
    case "permerror":
      return lookups && lookups.count > lookups.limit
        ? problem(
            "spf",
            `The SPF record takes more than ${lookups.limit} DNS lookups, so receivers treat it as broken.`,
            "Remove includes that are no longer used, or move some senders to a subdomain.",
          )
        : problem("spf", `The SPF record is broken: ${why}.`, "Publish exactly one valid v=spf1 record.");
    default:
      return ok("spf", `The SPF record is valid, and takes ${lookups?.count ?? 0} of the 10 DNS lookups allowed.`);
  }
}

/** Null if nothing is published under this selector. */
async function checkKey(domain: string, selector: string, resolver: DNSResolver): Promise<Finding | null> {
  const { getPublicKey } = await import("mailauth/lib/tools.js");
  try {
    await getPublicKey("DKIM", `${selector}._domainkey.${domain}`, SHORTEST_KEY_BITS, resolver);
    return ok("dkim", `A valid DKIM key is published under "${selector}".`);
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (code === "ENOTFOUND" || code === "ENODATA") return null;
    if (!/^E(?:INVALID|SHORTKEY)/.test(code)) return notAsked("dkim", rootCause(error).code);
    const why = code === "EINVALIDTYPE" ? "it cannot be read" : message;
    return problem(
      "dkim",
      `The DKIM key under "${selector}" is unusable: ${why}.`,
      "Copy the record from your provider again.",
    );
  }
}

async function checkDkim(domain: string, named: string[], resolver: DNSResolver): Promise<Finding[]> {
  const selectors = named.length > 0 ? named : COMMON_SELECTORS;
  const found = await Promise.all(selectors.map((selector) => checkKey(domain, selector, resolver)));
  if (named.length > 0) {
    const fix = "Publish the DKIM record that your provider gives, or correct doctor.dkimSelectors.";
    return found.map(
      (finding, at) => finding ?? problem("dkim", `No DKIM key is published under "${named[at]}".`, fix),
    );
  }
  // A guess may hit a retired key that no provider of ours signs with.
  const best =
    found.find((finding) => finding?.level === "ok") ?? found.find((finding) => finding?.level === "warning");
  const fix = "Set doctor.dkimSelectors to the part before ._domainkey in the DKIM record that your provider gives.";
  return [best ?? warning("dkim", "No DKIM key was found under the common selectors.", fix)];
}

async function checkDmarc(domain: string, resolver: DNSResolver): Promise<Finding> {
  const { dmarc } = await import("mailauth/lib/dmarc/index.js");
  const found = await dmarc({ headerFrom: domain, spfDomains: [], dkimDomains: [], resolver });
  if (!found || found.status.result === "temperror") return notAsked("dmarc", found ? found.error : undefined);
  const policy = String(found.policy).trim().toLowerCase();
  if (["none", "quarantine", "reject"].includes(policy)) return ok("dmarc", `The DMARC policy is ${policy}.`);
  const fix = `Publish one TXT record at _dmarc.${domain}, starting with "v=DMARC1; p=none".`;
  return problem("dmarc", "There is no valid DMARC record, and large mailbox providers ask for one.", fix);
}

/** What receivers will find in DNS for a sender's domain. */
export async function checkDomain(domain: string, { dnsServers, dkimSelectors }: DnsOptions): Promise<Finding[]> {
  if (FOR_EXAMPLES.test(domain)) {
    return [
      problem("sender", "This domain is reserved for examples.", "Set from to an address at a domain of your own."),
    ];
  }
  const dns = new Resolver({ timeout: 2000, tries: 2 });
  if (dnsServers.length > 0) dns.setServers(dnsServers);
  const resolver = dns.resolve.bind(dns) as DNSResolver;
  const checks = [checkSpf(domain, resolver), checkDkim(domain, dkimSelectors, resolver), checkDmarc(domain, resolver)];
  return (await Promise.all(checks)).flat();
}
