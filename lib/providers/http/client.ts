import { type Dispatcher, Pool } from "undici";
import { rootCause } from "@/lib/base/errors";

export interface HttpRequest {
  method: "GET" | "POST" | "DELETE";
  /** Appended to the base URL's own path. */
  path: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  /** One deadline for all of it: connecting, sending and reading. */
  timeoutMs: number;
  maxBytes: number;
}

export interface HttpResponse {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  text: string;
  /** False if the body was cut: by its size, by the deadline or by the peer. */
  complete: boolean;
}

export interface NoResponse {
  status: null;
  /** False only if no byte of the request can have reached the peer. */
  left: boolean;
  cause: string;
}

export type Exchange = HttpResponse | NoResponse;

/** Pooled connections to one origin. It never retries and never follows a redirect. */
export class HttpClient {
  readonly #pool: Pool;
  readonly #prefix: string;
  readonly #headers: Record<string, string>;

  constructor(baseUrl: string, headers: Record<string, string> = {}) {
    const url = new URL(baseUrl);
    this.#pool = new Pool(url.origin, { headersTimeout: 0, bodyTimeout: 0 });
    this.#prefix = url.pathname.replace(/\/+$/, "");
    this.#headers = { "user-agent": "sendledger", ...headers };
  }

  /** Never rejects. */
  exchange({ method, path, headers, body, timeoutMs, maxBytes }: HttpRequest): Promise<Exchange> {
    const options = { method, path: this.#prefix + path, headers: { ...this.#headers, ...headers }, body };
    return new Promise((resolve) => this.#pool.dispatch(options, new Collector(timeoutMs, maxBytes, resolve)));
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}

/** Only the dispatch API says when a request is about to be written, which is what tells a safe failure from doubt. */
class Collector implements Dispatcher.DispatchHandler {
  readonly #chunks: Buffer[] = [];
  readonly #deadline: NodeJS.Timeout;
  readonly #resolve: (exchange: Exchange) => void;
  #room: number;
  #controller: Dispatcher.DispatchController | null = null;
  #head: Pick<HttpResponse, "status" | "headers"> | null = null;
  #settled = false;

  constructor(timeoutMs: number, maxBytes: number, resolve: (exchange: Exchange) => void) {
    this.#room = maxBytes;
    this.#resolve = resolve;
    this.#deadline = setTimeout(() => this.#giveUp(`timed out after ${timeoutMs} ms`), timeoutMs);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    // We have already said that this request never left, so a connection that opens late must not carry it.
    if (this.#settled) controller.abort(new Error("connected after the deadline"));
  }

  onResponseStart(_: unknown, status: number, received: Record<string, string | string[] | undefined>): void {
    if (status < 200) return;
    const headers: Record<string, string> = {};
    for (const [name, value = ""] of Object.entries(received)) {
      headers[name] = typeof value === "string" ? value : (value[0] ?? "");
    }
    this.#head = { status, headers };
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.#chunks.push(chunk.length > this.#room ? chunk.subarray(0, this.#room) : chunk);
    this.#room -= chunk.length;
    if (this.#room < 0) this.#giveUp("the reply is too long");
  }

  onResponseEnd(): void {
    this.#settle(null);
  }

  onResponseError(_: unknown, error: Error): void {
    const cause = rootCause(error);
    this.#settle(cause.message || cause.code || cause.name);
  }

  #giveUp(cause: string): void {
    this.#settle(cause);
    this.#controller?.abort(new Error(cause));
  }

  #settle(cause: string | null): void {
    if (this.#settled) return;
    this.#settled = true;
    clearTimeout(this.#deadline);
    const head = this.#head;
    this.#resolve(
      head
        ? {
            status: head.status,
            headers: head.headers,
            text: Buffer.concat(this.#chunks).toString(),
            complete: cause === null,
          }
        : { status: null, left: this.#controller !== null, cause: cause ?? "the connection closed" },
    );
  }
}
