export type { BudgetReason, RetryDecision, RetryInput, RetryPolicy } from "../../lib/policy/retry";
export { backoff, decideRetry } from "../../lib/policy/retry";
export { parseRetryAfter } from "../../lib/policy/retry-after";
export { Sendledger } from "./client";
export { SendledgerError } from "./error";
export type { WantedMail } from "./sandbox";
export type { CallOptions, ClientOptions, KeyedOptions } from "./transport";
export type * from "./types";
export { verifyWebhook, type WebhookHeaders } from "./webhooks";
