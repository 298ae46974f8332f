import { unescape as percentDecode } from "node:querystring";
import { request } from "undici";
import { SECOND } from "@/lib/base/clock";
import { rootCause } from "@/lib/base/errors";
import { storableBody } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { decideRetry, type RetryPolicy } from "@/lib/policy/retry";
import { parseRetryAfter } from "@/lib/policy/retry-after";

const TIMEOUT_MS = 10 * SECOND;
const LONGEST_ERROR = 300;

/** Outlasts the request, so that another process takes a claimed row only after a crash. */
export const POST_LEASE_MS = 6 * TIMEOUT_MS;

export interface Posted {
  /** Null if no reply came. */
  status: number | null;
  /** Null for a 2xx. */
  error: string | null;
  waitMs: number | null;
}

export interface Post {
  url: string;
  /** JSON. */
  body: string;
  headers?: Record<string, string>;
  /** What to hide if the receiver echoes it. */
  secrets?: readonly string[];
}

function basicAuth({ username, password }: URL): Record<string, string> {
  return username
    ? { authorization: `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString("base64")}` }
    : {};
}

async function startOf(body: AsyncIterable<Buffer>): Promise<string> {
  for await (const chunk of body) return chunk.toString();
  return "";
}

/** One request to a receiver named in the settings. It never throws, and follows no redirect. */
export async function post({ clock }: Context, { url, body, headers, secrets = [] }: Post): Promise<Posted> {
  const target = new URL(url);
  // The path of a Slack webhook is its credential, and a 404 page likes to quote the path.
  const explain = (text: string): string =>
    storableBody(text, [...secrets, target.search, target.pathname])
      .trim()
      .slice(0, LONGEST_ERROR)
      .replace(/\p{Cs}$/u, "");
  try {
    const reply = await request(target, {
      method: "POST",
      body,
      headers: { "content-type": "application/json", "user-agent": "Sendledger", ...basicAuth(target), ...headers },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const status = reply.statusCode;
    if (status < 300) {
      await reply.body.dump().catch(() => undefined);
      return { status, error: null, waitMs: null };
    }
    const waitMs = parseRetryAfter(
      reply.headers["retry-after"]?.toString(),
      clock.now(),
      reply.headers.date?.toString(),
    );
    return { status, error: explain(`${status} ${await startOf(reply.body)}`), waitMs };
  } catch (error) {
    const { name, code, message } = rootCause(error);
    return {
      status: null,
      error: name === "TimeoutError" ? "No reply in 10 s" : explain(message || (code ?? name)),
      waitMs: null,
    };
  }
}

export interface Settled {
  state: "pending" | "delivered" | "failed";
  dueAt: number | null;
  lastError: string | null;
}

/** What becomes of a stored request after its attempt number `attempts`. */
export function afterPost(
  { clock, random }: Context,
  policy: RetryPolicy,
  attempts: number,
  { error, waitMs }: Posted,
): Settled {
  if (error === null) return { state: "delivered", dueAt: null, lastError: null };
  const next = decideRetry(policy, { attempts, elapsedMs: 0, waitMs, random: random() });
  return {
    state: next.retry ? "pending" : "failed",
    dueAt: next.retry ? clock.now() + next.delayMs : null,
    lastError: error,
  };
}
