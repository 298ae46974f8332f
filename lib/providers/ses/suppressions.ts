import type { SuppressionReason } from "@/lib/policy/vocabulary";
import type { SuppressionList } from "../provider";
import type { AwsSession } from "./session";

const reasonOf = (reason: string | undefined): SuppressionReason =>
  reason === "COMPLAINT" ? "complaint" : "invalid_recipient";

/** SES matches the exact letter case, so the folded form is tried too. */
const spellingsOf = (address: string): Set<string> => new Set([address, address.toLowerCase()]);

export function sesSuppressions(aws: AwsSession): SuppressionList {
  return {
    async check(address, limiter) {
      for (const EmailAddress of spellingsOf(address)) {
        const found = await aws.read(limiter, (sdk, client, options) =>
          client.send(new sdk.GetSuppressedDestinationCommand({ EmailAddress }), options),
        );
        if (found?.SuppressedDestination) return reasonOf(found.SuppressedDestination.Reason);
      }
      return null;
    },

    async *list(limiter) {
      let NextToken: string | undefined;
      do {
        const page = await aws.read(limiter, (sdk, client, options) =>
          client.send(new sdk.ListSuppressedDestinationsCommand({ PageSize: 1000, NextToken }), options),
        );
        for (const { EmailAddress, Reason } of page?.SuppressedDestinationSummaries ?? []) {
          if (EmailAddress) yield { address: EmailAddress, reason: reasonOf(Reason), diagnostic: null };
        }
        NextToken = page?.NextToken;
      } while (NextToken);
    },

    async lift(address, limiter) {
      for (const EmailAddress of spellingsOf(address)) {
        await aws.read(limiter, (sdk, client, options) =>
          client.send(new sdk.DeleteSuppressedDestinationCommand({ EmailAddress }), options),
        );
      }
      return { lifted: true };
    },
  };
}
