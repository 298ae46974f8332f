import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { MINUTE } from "@/lib/base/clock";
import { rootCause } from "@/lib/base/errors";
import { parseRetryAfter } from "@/lib/policy/retry-after";
import { type Account, trim } from "./account";
import type { Listener, ListenerOptions } from "./listener";
import type { SendHandler, Submission } from "./send-handler";
import { PLAINLY, type Wire, type WireFactory, type WireReply } from "./wire";

function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    request.on("data", (chunk: Buffer) => chunks.push(chunk));
    request.on("end", () => resolve(Buffer.concat(chunks))).on("error", reject);
  });
}

const textOf = (body: unknown): string => (typeof body === "string" ? body : JSON.stringify(body));

function write(response: ServerResponse, { status, body, headers }: WireReply): void {
  const isText = typeof body === "string";
  response.writeHead(status, { "content-type": isText ? "text/plain" : "application/json", ...headers });
  response.end(textOf(body));
}

async function answerSend(
  { wire, handler, latencyMs }: { wire: Wire; handler: SendHandler; latencyMs: number },
  incoming: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const body = await readBody(incoming);
  let submission: Submission;
  try {
    submission = await wire.readSend(body, incoming.headers);
  } catch (error) {
    return write(response, wire.refused("invalid_request", { ...PLAINLY, echo: ` ${rootCause(error).message}` }));
  }
  const authorized = wire.isAuthorized(incoming.headers, wire.sendPath);
  const request = await handler.receive(submission, body.toString(), authorized ? undefined : { kind: "auth" });
  const verdict = await handler.decide(request, submission.mail);
  if (latencyMs > 0) await delay(latencyMs);

  const reply = (answer: WireReply): void => {
    request.status = answer.status;
    request.reply = textOf(answer.body);
    write(response, answer);
  };
  if (verdict.kind === "accepted") reply(wire.accepted(verdict.mail, verdict.dropped ?? []));
  if (verdict.kind === "raw") reply(verdict);
  if (verdict.kind === "lose_reply") response.destroy();
  if (verdict.kind === "refused") {
    const { why, retryAfter } = verdict;
    const waitMs = parseRetryAfter(retryAfter, request.at);
    const waitSeconds = waitMs === null ? null : Math.ceil(waitMs / 1000);
    reply(wire.refused(why, { retryAfter, waitSeconds, echo: handler.echoOf(submission.mail) }));
  }
}

/** Serves one wire format. Sends skip the router, so that the fake is not what a benchmark measures. */
export async function listenHttp(makeWire: WireFactory, account: Account, options: ListenerOptions): Promise<Listener> {
  const server = createServer({ keepAliveTimeout: MINUTE }).listen(options.port, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const wire = makeWire(account, url);
  const handler = options.handlerFor(wire);
  const route = getRequestListener(wire.routes.fetch, { overrideGlobalObjects: false });

  async function answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path, at] = [incoming.url ?? "/", account.clock.now()];
    response.setHeader("date", new Date(at).toUTCString());
    if (incoming.method === "POST" && path === wire.sendPath) {
      return answerSend({ wire, handler, latencyMs: options.latencyMs }, incoming, response);
    }
    if (path === "/_fake/mailbox") return write(response, { status: 200, body: handler.mailbox });
    options.reads.push({ at, path });
    trim(options.reads, options.logLimit);
    const scripted = options.readReply({ at, path });
    if (scripted) return write(response, scripted);
    if (!wire.isAuthorized(incoming.headers, path)) return write(response, wire.refused("auth", PLAINLY));
    return route(incoming, response);
  }
  server.on("request", (incoming, response) => answer(incoming, response).catch(() => response.destroy()));

  return {
    url,
    handler,
    settings: wire.settings,
    statesWaits: wire.statesWaits,
    webhook: wire.webhook,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
