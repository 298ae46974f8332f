import { decideRetry, type RetryPolicy } from "../../lib/policy/retry";
import { parseRetryAfter } from "../../lib/policy/retry-after";
import { SendledgerError } from "./error";
import type { Problem } from "./types";

export interface ClientOptions {
  /** Where Sendledger is, such as https://ledger.example.com. */
  url: string;
  apiKey: string;
  /** In milliseconds. Default: `{ base: 250, cap: 4000, attempts: 5, elapsed: 30_000 }`. */
  retry?: Partial<RetryPolicy>;
  /** For each attempt. Default: 10,000. */
  timeoutMs?: number;
  fetch?: typeof fetch;
}

export interface CallOptions {
  /** Ends the request and its retries. The server may have taken it all the same. */
  signal?: AbortSignal;
  /** A W3C trace context, for an app whose `fetch` does not add one. Sendledger's attempts join that trace. */
  traceparent?: string;
}

export interface KeyedOptions extends CallOptions {
  idempotencyKey?: string;
}

interface Call extends KeyedOptions {
  query?: Record<string, string | number | boolean | undefined>;
  body?: object;
  /** A repeat would be refused if the first had gone through, so it is tried once. */
  once?: boolean;
}

export type Transport = <Answer>(method: "GET" | "POST" | "DELETE", path: string, call: Call) => Promise<Answer>;

/** An id goes into a path, and a URL would read "" or ".." there as another route. */
export function segment(id: string): string {
  if (!/^[\w-]+$/.test(id)) throw new TypeError("The id must be one that Sendledger gave.");
  return id;
}

const RETRY: RetryPolicy = { base: 250, cap: 4000, attempts: 5, elapsed: 30_000 };

/** A 429 of Sendledger's own is a cap or a cooldown, for the person to hear of. One without its code is a proxy's. */
function mayPass({ status, code }: SendledgerError): boolean {
  return status === null || status === 408 || status >= 500 || (status === 429 && code === "unexpected_reply");
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function readReply({ ok, status, headers }: Response, text: string): unknown {
  const body = parseJson(text);
  if (status === 204 || (ok && body !== undefined)) return body;
  const { code = "unexpected_reply", detail, field }: Partial<Problem> = Object(body);
  return new SendledgerError(
    detail ?? `The reply, with status ${status}, is not Sendledger's. Check the client's url.`,
    {
      status,
      code,
      field,
      retryAfterMs: parseRetryAfter(headers.get("retry-after"), Date.now(), headers.get("date")),
    },
  );
}

export function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}

export function createTransport({ url, apiKey, retry, timeoutMs = 10_000, ...options }: ClientOptions): Transport {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new TypeError("url must be Sendledger's full address, such as https://ledger.example.com.");
  }
  if (!/^[!-~]+$/.test(apiKey ?? "")) throw new TypeError("apiKey must be a key from Sendledger's API keys page.");
  const base = `${url.replace(/\/+$/, "")}/api/v1`;
  const policy = { ...RETRY, ...retry };

  /** Gives the answer, or the error in its place. */
  async function attempt(target: string, init: RequestInit, signal: AbortSignal | undefined): Promise<unknown> {
    signal?.throwIfAborted();
    // By hand, because Next's edge runtime has no `AbortSignal.any`.
    const limit = new AbortController();
    const stop = (): void => limit.abort();
    const timer = setTimeout(
      () => limit.abort(new DOMException(`No answer came within ${timeoutMs} ms.`, "TimeoutError")),
      timeoutMs,
    );
    signal?.addEventListener("abort", stop);
    try {
      const reply = await (options.fetch ?? fetch)(target, { ...init, signal: limit.signal });
      return readReply(reply, await reply.text());
    } catch (cause) {
      signal?.throwIfAborted();
      return new SendledgerError("Sendledger did not answer. It is safe to call again under the same key.", {
        code: "no_reply",
        cause,
      });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
    }
  }

  return async <Answer>(
    method: string,
    path: string,
    { query = {}, body, idempotencyKey, once, signal, traceparent }: Call,
  ) => {
    if (idempotencyKey !== undefined && !/^[!-~]{1,200}$/.test(idempotencyKey)) {
      throw new TypeError("idempotencyKey must be 1 to 200 visible ASCII characters.");
    }
    const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
    const target = base + path + (given.length > 0 ? `?${new URLSearchParams(given)}` : "");
    // Made once, so that every attempt has the same key and the same bytes.
    const init: RequestInit = {
      method,
      body: body && JSON.stringify(body),
      // Following one would turn a POST into a GET, and a list would pass for an acceptance.
      redirect: "manual",
      headers: {
        authorization: `Bearer ${apiKey}`,
        ...(body && { "content-type": "application/json" }),
        ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
        // One that no header can hold is left out, as the server would ignore it.
        ...(traceparent && /^[!-~]+$/.test(traceparent) && { traceparent }),
      },
    };
    const startedAt = Date.now();
    for (let attempts = 1; ; attempts++) {
      const result = await attempt(target, init, signal);
      if (!(result instanceof SendledgerError)) return result as Answer;
      const spent = { attempts, elapsedMs: Date.now() - startedAt, waitMs: result.retryAfterMs, random: Math.random() };
      const next = decideRetry(policy, spent);
      if (once || !mayPass(result) || !next.retry) throw result;
      await pause(next.delayMs, signal);
    }
  };
}
