import { DAY } from "@/lib/base/clock";
import { readFailedChecks } from "./failed-checks";
import type { Finding, Rule } from "./rule";
import { moment } from "./words";

const MOST_ALERTS = 10;
const MOST_FAULTS = 5;
/** A warning may be a team's own choice, as tracking is, and so must not fire for ever. */
const WARNING_LASTS_MS = 7 * DAY;

/** One alert for each domain or provider. The provider's opinion of the account is for `reputation` to tell. */
export const senderSetup: Rule = {
  title: "Sender's setup broken",
  severity: "warning",
  resolveAfterMs: 0,
  async find(ctx) {
    const broken = (await readFailedChecks(ctx))
      .filter(({ hasPassed, check }) => hasPassed && check !== "reputation")
      .filter(({ level, since }) => level === "problem" || ctx.clock.now() - since < WARNING_LASTS_MS);
    const subjects = [...new Set(broken.map(({ subject }) => subject))].slice(0, MOST_ALERTS);
    return subjects.map((subject): Finding => {
      const own = broken.filter((one) => one.subject === subject);
      const faults = [...new Set(own.map(({ summary }) => summary))].slice(0, MOST_FAULTS);
      const since = Math.min(...own.map((one) => one.since));
      return {
        subject,
        summary: `Since ${moment(since)}, ${subject} has failed checks that it used to pass. ${faults.join(" ")}`,
        path: "/senders",
        since,
        coveredBy: own.every(({ check }) => check === "credentials") ? "provider_held" : undefined,
      };
    });
  },
};
