import type { z } from "zod";
import type { ProblemCode } from "@/lib/base/errors";
import type { Permission } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";
import type { Runtime } from "@/lib/runtime/runtime";

export interface Call<Body, Query> {
  /** Acts for whoever made the request. */
  ctx: Context;
  runtime: Runtime;
  request: Request;
  body: Body;
  query: Query;
  /** The value of `{name}` in the path. */
  param(name: string): string;
  /** Headers for the answer. */
  headers: Headers;
}

export interface Example {
  body?: unknown;
  query?: Record<string, string>;
  /** The Idempotency-Key. */
  key?: string;
}

export interface Definition<
  Body extends z.ZodType = z.ZodType,
  Query extends z.ZodType = z.ZodType,
  Answer extends z.ZodType = z.ZodType,
> {
  summary: string;
  /** For the reference: what it does, and what a caller should know. Paragraphs, with `code` in backticks. */
  description?: string;
  /** For the reference: a request to copy. `app/api/examples.test.ts` runs each. */
  example?: Example;
  /** For the reference: the refusals that are particular to it. */
  refuses?: readonly ProblemCode[];
  /** Any one of these lets a caller in. `anyone` is for a route that is public or checks a secret of its own. */
  allow: readonly Permission[] | "anyone" | "cron";
  /** A key that is bound to an app may call it, because its verb keeps to that app's records. */
  perApp?: boolean;
  /** A JSON body. Without one the handler may read `request` itself. */
  body?: Body;
  /** For the reference: the shape of a body that the verb parses itself. */
  accepts?: z.ZodType;
  /** Bytes; 10 MB unless set. */
  bodyLimit?: number;
  /** The body is a file, which the handler reads itself. */
  takesFile?: boolean;
  query?: Query;
  /** The verb reads the header itself. */
  idempotencyKey?: "required" | "optional";
  /**
   * Takes an optional Idempotency-Key: a repeat gets the first answer and does nothing. With a key the handler runs in
   * one transaction, so it must call no provider, and must answer with JSON.
   */
  once?: boolean;
  /** 200 unless set. */
  status?: number;
  answer?: Answer;
  /** The media type of an answer that is not JSON. */
  answerType?: string;
  handle(call: Call<z.output<Body>, z.output<Query>>): Promise<z.output<Answer> | Response>;
}

export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;
export type Method = (typeof METHODS)[number];

export interface Route extends Definition {
  method: Method;
  /** Under /api/v1 unless it starts with /api. */
  path: string;
}

/** A route as data, so that serving it, documenting it and testing its access all read one definition. */
export function route<Body extends z.ZodType, Query extends z.ZodType, Answer extends z.ZodType>(
  definition: Definition<Body, Query, Answer>,
): Definition {
  return definition;
}

export const fullPath = ({ path }: Route): string => (path.startsWith("/api/") ? path : `/api/v1${path}`);

/** What an app does is a span in its trace. Reads, the dashboard's repairs and providers' webhooks are not. */
export const isTraced = ({ method, allow }: Route): boolean =>
  method === "POST" && typeof allow !== "string" && allow.includes("send");
