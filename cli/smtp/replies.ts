import { asProblem } from "@/app/api/_http/problem";
import { PROBLEM_STATUS, type ProblemCode } from "@/lib/base/errors";
import type { Log } from "@/lib/base/log";
import { redactBesideExamples } from "@/lib/base/redact";

/** The error from which smtp-server writes a reply. */
export class Refusal extends Error {
  readonly responseCode: number;

  /** `status` is the code and the enhanced code, such as `550 5.7.1`. */
  constructor(status: string, text: string) {
    // A reply is one line of ASCII, of 512 bytes at most.
    super(`${status.slice(4)} ${text.replace(/[^ -~]/g, "?").slice(0, 480)}`);
    this.responseCode = Number(status.slice(0, 3));
  }
}

const STATUSES: Partial<Record<ProblemCode, string>> = {
  unauthenticated: "530 5.7.0",
  forbidden: "550 5.7.1",
  too_large: "552 5.3.4",
  invalid_address: "553 5.1.3",
  mailbox_cap: "450 4.2.1",
  wrong_state: "451 4.3.0",
};

/** The one place where an error becomes SMTP: 4xx for what may pass, and 5xx for what never will. */
export function refusalOf(error: unknown, log: Log): Refusal {
  if (error instanceof Refusal) return error;
  const { code, message } = asProblem(error, log);
  const status = STATUSES[code] ?? (PROBLEM_STATUS[code] >= 500 ? "451 4.3.0" : "554 5.6.0");
  return new Refusal(status, redactBesideExamples(message));
}
