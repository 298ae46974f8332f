/** Every refusal that a caller can meet, with the HTTP status that it maps to. */
export const PROBLEM_STATUS = {
  unreadable_body: 400,
  missing_idempotency_key: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  idempotency_conflict: 409,
  duplicate_risk: 409,
  suppressed: 409,
  superseded: 409,
  wrong_state: 409,
  expired: 409,
  content_removed: 409,
  link_expired: 410,
  link_revoked: 410,
  code_locked: 410,
  wrong_code: 422,
  too_large: 413,
  invalid_field: 422,
  invalid_address: 422,
  invalid_template: 422,
  missing_variable: 422,
  ambiguous_columns: 422,
  unknown_reasons: 422,
  invalid_settings: 422,
  mailbox_cap: 429,
  resend_cooldown: 429,
  too_many_attempts: 429,
  internal: 500,
  upstream_failed: 502,
  database_unavailable: 503,
} as const;
export type ProblemCode = keyof typeof PROBLEM_STATUS;

export interface ProblemDetails {
  field?: string;
  /** The values that `field` could take. */
  candidates?: string[];
  retryAfterMs?: number;
  /** In a batch that fails as a whole, the item at fault. */
  index?: number;
}

/** A refusal meant for the caller: its message is safe to show. */
export class Problem extends Error {
  override readonly name = "Problem";
  readonly code: ProblemCode;
  readonly details: ProblemDetails;

  constructor(code: ProblemCode, message: string, details: ProblemDetails = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

/** Wrong usage or settings. The command line prints the message and exits 2. */
export class SettingsError extends Error {
  override readonly name = "SettingsError";
}

// By name, because Next loads a module once per bundle and `instanceof` fails between the copies.
export const isProblem = (error: unknown): error is Problem => error instanceof Error && error.name === "Problem";
export const isSettingsError = (error: unknown): error is SettingsError =>
  error instanceof Error && error.name === "SettingsError";

/** The innermost cause. Drizzle's own wrapper quotes the query's parameters, which must not reach a log. */
export function rootCause(error: unknown): Error & { code?: string } {
  if (!(error instanceof Error)) return new Error(String(error));
  return error.cause instanceof Error ? rootCause(error.cause) : error;
}
