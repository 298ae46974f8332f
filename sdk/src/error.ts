interface Details {
  status?: number;
  code: string;
  field?: string;
  retryAfterMs?: number | null;
  cause?: unknown;
}

/** A refusal by Sendledger, or a failure that outlasted the retries. */
export class SendledgerError extends Error {
  override readonly name = "SendledgerError";
  /** Null if no reply came. */
  readonly status: number | null;
  /** The API's own code, or `no_reply`, `unexpected_reply` or `invalid_signature`. */
  readonly code: string;
  /** The field at fault. */
  readonly field: string | undefined;
  /** The wait that the reply asked for, such as the rest of a resend's cooldown. */
  readonly retryAfterMs: number | null;

  constructor(message: string, { status, code, field, retryAfterMs, cause }: Details) {
    super(message, { cause });
    this.status = status ?? null;
    this.code = code;
    this.field = field;
    this.retryAfterMs = retryAfterMs ?? null;
  }
}
