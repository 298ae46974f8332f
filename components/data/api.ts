import { formatMoment } from "../format";

export type Params = Record<string, string | number | boolean | null | undefined>;

/** A refusal gives its times in UTC, and the page around it gives them on the reader's clock. */
const onReadersClock = (text: string): string =>
  text.replace(/(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC/g, (_, day, time) => formatMoment(`${day}T${time}Z`));

/** A refusal from the API, or a failure to reach it (status 0). Its message is fit to show. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string;
  readonly field: string | undefined;
  readonly candidates: string[] | undefined;

  constructor(status: number, problem: { code?: string; detail?: string; field?: string; candidates?: string[] }) {
    super(onReadersClock(problem.detail ?? `Sendledger answered with status ${status}.`));
    this.status = status;
    this.code = problem.code ?? "unknown";
    this.field = problem.field;
    this.candidates = problem.candidates;
  }
}

/** A path with its query. Empty values are left out. */
export function withParams(path: string, params: Params = {}): string {
  const given = Object.entries(params).filter(([, value]) => value !== null && value !== undefined && value !== "");
  return given.length > 0
    ? `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`
    : path;
}

/** A read that hangs must fail, or its view would never say that it is stale. */
const READ_TIMEOUT_MS = 15_000;

/** Calls a route under /api/v1, or as written if it starts with /api. A Blob is sent as it is, any other body as JSON. */
export async function request<Answer>(
  method: string,
  path: string,
  body?: unknown,
  headers?: Record<string, string>,
  signal = method === "GET" ? AbortSignal.timeout(READ_TIMEOUT_MS) : undefined,
): Promise<Answer> {
  const isFile = body instanceof Blob;
  const response = await fetch(path.startsWith("/api/") ? path : `/api/v1${path}`, {
    method,
    headers: {
      ...(body !== undefined && { "content-type": isFile ? "application/octet-stream" : "application/json" }),
      ...headers,
    },
    body: isFile ? body : JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new ApiError(0, { code: "unreachable", detail: "Sendledger cannot be reached." });
  });
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => ({})));
  return response.status === 204 ? (undefined as Answer) : response.json();
}

/** Give `Answer` as the type of the route's `answer` schema, imported with `import type`. */
export const api = {
  get: <Answer>(path: string, params?: Params): Promise<Answer> => request("GET", withParams(path, params)),
  /** `key` is the one that `useAction` gives, for a route that takes an Idempotency-Key. */
  post: <Answer>(path: string, body: unknown = {}, key?: string): Promise<Answer> =>
    request("POST", path, body, key ? { "idempotency-key": key } : undefined),
  patch: <Answer>(path: string, body: unknown): Promise<Answer> => request("PATCH", path, body),
  delete: (path: string): Promise<void> => request("DELETE", path),
};
