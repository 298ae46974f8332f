import { type Finding, isReadError, type RateLimiter } from "../provider";

/** For a request that does not queue behind the poller, such as the few that a diagnosis makes. */
export const atOnce: RateLimiter = async () => {};

export const ok = (check: string, summary: string): Finding => ({ check, level: "ok", summary, fix: null });

export const warning = (check: string, summary: string, fix: string): Finding => ({
  check,
  level: "warning",
  summary,
  fix,
});

export const problem = (check: string, summary: string, fix: string): Finding => ({
  check,
  level: "problem",
  summary,
  fix,
});

export const unanswered = (finding: Finding): Finding => ({ ...finding, unanswered: true });

/** Added to the fix for refused credentials, since nothing else shows that a secret was cut. */
export const CUT_SECRET = "In .env, put a value that holds # in single quotes: an unquoted one ends there.";

/** Runs a check that reads from the provider. If the read fails, that is the finding. */
export async function checking(check: string, fix: string, run: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await run();
  } catch (error) {
    if (!isReadError(error)) throw error;
    if (error.status === null)
      return [unanswered(problem(check, error.message, "Check baseUrl, and that this host can reach it."))];
    if (error.throttled || error.status >= 500)
      return [unanswered(warning(check, error.message, "Run the check again later."))];
    return [problem(check, error.message, check === "credentials" ? `${fix} ${CUT_SECRET}` : fix)];
  }
}
