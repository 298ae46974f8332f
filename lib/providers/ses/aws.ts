import { rootCause } from "@/lib/base/errors";
import { type Exchange, HttpClient, type HttpRequest } from "../http/client";

interface SignedRequest {
  protocol: string;
  hostname: string;
  port?: number;
  method: HttpRequest["method"];
  path: string;
  query?: Record<string, string | string[] | null>;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

type Limits = Pick<HttpRequest, "timeoutMs" | "maxBytes">;
interface Call extends Limits {
  startedAt: number;
  exchange?: Promise<Exchange>;
}

export interface Attempted<Output> {
  /** What the SDK made of the reply, if it could read it as a success. */
  output?: Output;
  exchange: Exchange;
  /** No request was made, because no credentials could be had. */
  lacksCredentials: boolean;
}

/** For the SDK's own requests, such as one to STS for credentials. */
const OWN_LIMITS: Limits = { timeoutMs: 10_000, maxBytes: 1024 * 1024 };

/**
 * The SDK signs and encodes; our client carries. The SDK's own transport reports a refused connection and a lost
 * reply alike, and has no deadline for a whole exchange.
 */
export class AwsTransport {
  readonly #clients = new Map<string, HttpClient>();
  readonly #calls = new WeakMap<object, Call>();

  /** The SDK's `requestHandler`. */
  readonly handler = {
    handle: async (request: SignedRequest, options: { abortSignal?: { aborted: boolean } } = {}) => {
      if (options.abortSignal?.aborted) throw new Error("The deadline passed before the request was signed.");
      const call = options.abortSignal && this.#calls.get(options.abortSignal);
      const { timeoutMs, maxBytes } = call ?? OWN_LIMITS;
      const left = Math.max(1, Math.round(timeoutMs - (call ? performance.now() - call.startedAt : 0)));
      const pending = this.#carry(request, { timeoutMs: left, maxBytes });
      if (call) call.exchange = pending;
      const exchange = await pending;
      if (exchange.status === null) throw new Error(exchange.cause);
      const { status: statusCode, headers, text } = exchange;
      return { response: { statusCode, headers, body: new TextEncoder().encode(text) } };
    },
    updateHttpClientConfig(): void {},
    httpHandlerConfigs: (): Record<string, never> => ({}),
  };

  /** Runs one command under one deadline, which covers finding credentials too. Never rejects. */
  async attempt<Output>(
    limits: Limits,
    run: (abortSignal: AbortSignal) => Promise<Output>,
  ): Promise<Attempted<Output>> {
    const deadline = new AbortController();
    const call: Call = { ...limits, startedAt: performance.now() };
    this.#calls.set(deadline.signal, call);
    let timer: NodeJS.Timeout | undefined;
    const expired = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`timed out after ${limits.timeoutMs} ms`)), limits.timeoutMs);
    });
    let output: Output | undefined;
    let failure: Error | undefined;
    try {
      output = await Promise.race([run(deadline.signal), expired]);
    } catch (error) {
      failure = rootCause(error);
    }
    clearTimeout(timer);
    deadline.abort();
    const exchange = (await call.exchange) ?? { status: null, left: false, cause: failure?.message ?? "" };
    return { output, exchange, lacksCredentials: !call.exchange && failure?.name === "CredentialsProviderError" };
  }

  clientFor(origin: string): HttpClient {
    const client = this.#clients.get(origin) ?? new HttpClient(origin);
    this.#clients.set(origin, client);
    return client;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#clients.values()].map((client) => client.close()));
  }

  #carry(request: SignedRequest, limits: Limits): Promise<Exchange> {
    const { protocol, hostname, port, method, path, query = {}, headers, body } = request;
    const search = Object.entries(query)
      .flatMap(([name, values]) => [values ?? ""].flat().map((value) => `${name}=${encodeURIComponent(value)}`))
      .join("&");
    const client = this.clientFor(`${protocol}//${hostname}${port ? `:${port}` : ""}`);
    return client.exchange({ ...limits, method, path: search ? `${path}?${search}` : path, headers, body });
  }
}
