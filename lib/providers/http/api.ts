import type { z } from "zod";
import { type Clock, SECOND } from "@/lib/base/clock";
import { storableBody, storableText } from "@/lib/base/redact";
import { parseJson } from "../common/json";
import { type RateLimiter, ReadError, type Reply } from "../provider";
import { type Exchange, HttpClient, type HttpRequest, type HttpResponse } from "./client";
import { isSuccess, type Reading, retryAfterOf, SEND_REPLY_BYTES, toReply } from "./reply";

export const READ_LIMITS = { timeoutMs: 20 * SECOND, maxBytes: 16 * 1024 * 1024 };

export interface ApiOptions {
  baseUrl: string;
  headers: Record<string, string>;
  secrets: readonly string[];
  clock: Clock;
  /** Reads a response to a send. Other requests use its word on throttling and waits. */
  read: (response: HttpResponse, now: number) => Reading;
  /** Knows the provider's own form of error. Given only where it deduplicates, and so where doubt costs nothing. */
  isOwnError?: (text: string) => boolean;
}

export interface Call {
  method?: HttpRequest["method"];
  path: string;
  query?: Record<string, string | number | null>;
  json?: unknown;
}

/** The error for a request that is not a send and got no usable answer. */
export function readErrorOf(reply: Reply, secrets: readonly string[]): ReadError {
  const text = storableText(storableBody(reply.body, secrets), 300);
  return new ReadError(reply.status === null ? text : `The provider answered ${reply.status}: ${text}`, {
    throttled: reply.outcome === "throttled" || reply.status === 429,
    waitMs: reply.waitMs,
    status: reply.status,
  });
}

/** One provider's HTTP API: sends give a classified reply, and everything else a checked value or a `ReadError`. */
export class Api {
  readonly #http: HttpClient;
  readonly #options: ApiOptions;

  constructor(options: ApiOptions) {
    this.#http = new HttpClient(options.baseUrl, { accept: "application/json", ...options.headers });
    this.#options = options;
  }

  /** `read` stands in for the usual one, for a route whose replies have another shape. */
  async send(
    { path, headers: given, body, timeoutMs }: Omit<HttpRequest, "method" | "maxBytes">,
    read = this.#options.read,
  ): Promise<Reply> {
    const headers = { "content-type": "application/json", ...given };
    const request = { method: "POST", path, headers, body, timeoutMs, maxBytes: SEND_REPLY_BYTES } as const;
    return this.#reply(await this.#http.exchange(request), read);
  }

  /** A reply that does not fit the shape is an error, never an empty result. */
  async call<T>(call: Call, shape: z.ZodType<T>, limiter: RateLimiter): Promise<T> {
    return this.#parse(await this.#exchange(call, limiter), shape);
  }

  /** As `call`, but null when the provider says that there is no such thing. */
  async find<T>(call: Call, shape: z.ZodType<T>, limiter: RateLimiter, isAbsent = isNotFound): Promise<T | null> {
    const exchange = await this.#exchange(call, limiter);
    return exchange.status !== null && isAbsent(exchange) ? null : this.#parse(exchange, shape);
  }

  close(): Promise<void> {
    return this.#http.close();
  }

  async #exchange({ method = "GET", path, query = {}, json }: Call, limiter: RateLimiter): Promise<Exchange> {
    const given = Object.entries(query).filter(([, value]) => value !== null);
    const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
    await limiter();
    return this.#http.exchange({
      method,
      path: search ? `${path}?${search}` : path,
      headers: json === undefined ? {} : { "content-type": "application/json" },
      body: JSON.stringify(json),
      timeoutMs: READ_LIMITS.timeoutMs,
      maxBytes: READ_LIMITS.maxBytes,
    });
  }

  #reply(exchange: Exchange, read = this.#options.read): Reply {
    const now = this.#options.clock.now();
    const { isOwnError } = this.#options;
    return toReply(exchange, now, (response) =>
      // A gateway's 503 does not say whether the provider behind it took the mail.
      response.status === 503 && isOwnError?.(response.text) === false ? { outcome: "unknown" } : read(response, now),
    );
  }

  #parse<T>(exchange: Exchange, shape: z.ZodType<T>): T {
    if (exchange.status === null || !isSuccess(exchange)) {
      throw readErrorOf(this.#reply(exchange), this.#options.secrets);
    }
    const parsed = exchange.complete ? shape.safeParse(parseJson(exchange.text)) : null;
    if (parsed?.success) return parsed.data;
    // The body is left out, because some of these replies hold a whole mail.
    const fault = parsed ? `an unexpected shape at "${parsed.error.issues[0]?.path.join(".")}"` : "a cut body";
    throw new ReadError(`The provider answered ${exchange.status} with ${fault}.`, {
      status: exchange.status,
      waitMs: retryAfterOf(exchange, this.#options.clock.now()),
    });
  }
}

/** A 404 without JSON comes from a wrong path or a proxy, and says nothing about the thing asked for. */
const isNotFound = ({ status, text }: HttpResponse): boolean => status === 404 && parseJson(text) !== undefined;
