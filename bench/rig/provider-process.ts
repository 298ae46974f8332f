import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { seededRandom } from "@/test/support/random";
import { Bucket, type Limit } from "./limit";

// A provider that speaks Infrai, or Resend for attachments and batches, and does as little as it can, since it shares the machine with what is measured.

export interface Conduct {
  latencyMs: number;
  limit?: Limit;
  /** The share of requests, taken at random, that get a 503. */
  failing?: number;
}

export interface Tally {
  requests: number;
  accepted: number;
  firstAt: number;
  lastAcceptedAt: number;
  /** When each request to an address at timed.example began to arrive, by its local part. */
  arrivals: Record<string, number>;
}

export type Order = { conduct: Conduct; reset?: boolean } | "tally";

const now = (): number => performance.timeOrigin + performance.now();
const freshTally = (): Tally => ({ requests: 0, accepted: 0, firstAt: 0, lastAcceptedAt: 0, arrivals: {} });

let conduct: Conduct = { latencyMs: 0 };
let tally = freshTally();
let bucket = new Bucket();
let ids = 0;
const random = seededRandom(1);

function reply(response: ServerResponse, status: number, fields: object): void {
  const body = JSON.stringify({ ok: status === 200, ...fields, metadata: { request_id: `request_${ids}` } });
  response.writeHead(status, {
    "content-type": "application/json",
    "content-length": body.length,
    ...(status === 429 && { "retry-after": "1" }),
  });
  response.end(body);
}

const server = createServer((request, response) => {
  if (request.method !== "POST")
    return reply(
      response,
      200,
      request.url?.startsWith("/v1") ? { data: { items: [] } } : { data: [], has_more: false },
    );
  const at = now();
  tally.requests++;
  tally.firstAt ||= at;
  const fails = conduct.failing && random() < conduct.failing;
  const status = fails ? 503 : conduct.limit && !bucket.admits(conduct.limit, at) ? 429 : 200;
  const batch: Buffer[] | undefined = request.url === "/emails/batch" ? [] : undefined;
  request.on("data", (chunk: Buffer) => {
    batch?.push(chunk);
    const name = chunk.includes("@timed.example") && /(\w+)@timed\.example/.exec(chunk.toString())?.[1];
    if (name) tally.arrivals[name] ??= at;
  });
  const answer = () => {
    if (status !== 200)
      return reply(response, status, { error: { code: status === 429 ? "RATE_LIMIT_USER" : "VENDOR_DOWN" } });
    const size = batch ? Buffer.concat(batch).toString("latin1").split('"name":"sendledger_id"').length - 1 : 1;
    tally.accepted += size;
    tally.lastAcceptedAt = now();
    if (batch) return reply(response, 200, { data: Array.from({ length: size }, () => ({ id: `mail_${++ids}` })) });
    const id = `mail_${++ids}`;
    reply(response, 200, { id, data: { message_id: id } });
  };
  request.on("end", () => setTimeout(answer, at + conduct.latencyMs - now()));
});

server.keepAliveTimeout = 60_000;
server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }, () =>
  process.send?.((server.address() as AddressInfo).port),
);

process.on("message", (order: Order) => {
  if (order !== "tally") {
    conduct = order.conduct;
    if (order.reset) [tally, bucket] = [freshTally(), new Bucket()];
  }
  process.send?.(tally);
});
process.on("disconnect", () => process.exit());
