import { domainOf } from "../common/adapter";
import type { Reply } from "../provider";

/** More than the requests that a process starts with, so that one burst proves nothing. */
const WAITS_OF_ONE_DOMAIN = 8;
const MOST_DOMAINS = 1000;

/**
 * A relay that asks the far end before it answers RCPT passes on that server's "slow down" in words that could be its
 * own. Only what happens to other domains tells the two apart.
 */
export class DomainWaits {
  /** The domains that have been told to wait since the relay last took mail for them, and how often. */
  readonly #waits = new Map<string, number>();
  /** Those of them that began to wait after the relay last took any mail. */
  readonly #recent = new Set<string>();

  accepted(addresses: readonly string[]): void {
    for (const address of addresses) this.#waits.delete(domainOf(address).toLowerCase());
    this.#recent.clear();
  }

  /** Reads an answer to RCPT that blames the relay, and gives it as a deferral if it follows the address's domain. */
  read(address: string, reply: Reply): Reply {
    const { outcome, scope, status, waitMs } = reply;
    const isWait = (outcome === "throttled" || outcome === "unavailable") && scope === "provider" && status !== 421;
    if (!isWait) return reply;
    const domain = domainOf(address).toLowerCase();
    const waits = (this.#waits.get(domain) ?? 0) + 1;
    if (waits === 1 && this.#waits.size >= MOST_DOMAINS) return reply;
    this.#waits.set(domain, waits);
    if (waits === 1) this.#recent.add(domain);

    const othersGo = this.#recent.size === 0;
    // A backlog for one domain keeps the others from being tried. An outage must still fail over, so only a rate counts.
    const aloneWaits =
      outcome === "throttled" && waitMs === null && waits > WAITS_OF_ONE_DOMAIN && this.#waits.size === 1;
    return othersGo || aloneWaits ? { ...reply, outcome: "deferred", scope: "recipient" } : reply;
  }
}
