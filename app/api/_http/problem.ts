import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { isResendPath, presentResendError } from "@/app/api/resend/errors";
import { isDatabaseUnavailable } from "@/db/database";
import { isDiskFull } from "@/db/disk";
import { isProblem, PROBLEM_STATUS, Problem } from "@/lib/base/errors";
import type { Log } from "@/lib/base/log";
import { redactBesideExamples } from "@/lib/base/redact";

export const problemView = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string().describe("Stable. The set of codes may grow."),
    detail: z.string(),
    field: z.string().optional().describe("The field at fault."),
    candidates: z.array(z.string()).optional().describe("Values that `field` could take."),
  })
  .meta({ id: "Problem" });

export function presentProblem({ code, message, details }: Problem): z.output<typeof problemView> {
  const status = PROBLEM_STATUS[code];
  return {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "",
    status,
    code,
    detail: redactBesideExamples(message),
    field: details.field,
    candidates: details.candidates,
  };
}

export function asProblem(error: unknown, log: Log): Problem {
  if (isProblem(error)) return error;
  log.error({ error }, "request failed");
  if (isDiskFull(error) || isDatabaseUnavailable(error)) {
    const cause = isDiskFull(error) ? "has no disk space left" : "cannot be reached, or is read-only";
    return new Problem("database_unavailable", `The ledger's database ${cause}. Send the same request again.`, {
      retryAfterMs: 2000,
    });
  }
  return new Problem(
    "internal",
    "Sendledger failed, and logged why. It is safe to send the same request again under its key.",
  );
}

/** The one place where an error becomes HTTP: RFC 9457, or Resend's shape for a request under its routes. */
export function problemResponse(error: unknown, log: Log, request: Request): Response {
  const problem = asProblem(error, log);
  const headers = new Headers({ "cache-control": "no-store" });
  const { retryAfterMs } = problem.details;
  if (retryAfterMs !== undefined) headers.set("retry-after", String(Math.max(1, Math.ceil(retryAfterMs / 1000))));
  if (problem.code === "unauthenticated") headers.set("www-authenticate", "Bearer");
  if (isResendPath(new URL(request.url).pathname)) {
    const body = presentResendError(problem, Boolean(request.headers.get("authorization")));
    return Response.json(body, { status: body.statusCode, headers });
  }
  headers.set("content-type", "application/problem+json");
  return Response.json(presentProblem(problem), { status: PROBLEM_STATUS[problem.code], headers });
}
