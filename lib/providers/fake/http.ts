import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { MINUTE } from "@/lib/base/clock";
import { rootCause } from "@/lib/base/errors";
import { parseRetryAfter } from "@/lib/policy/retry-after";
import { recipientsOf } from "@/lib/providers/common/adapter";
import type { Mail } from "@/lib/providers/provider";
import { type Account, trim } from "./account";
import type { Listener, ListenerOptions } from "./listener";
import type { Step } from "./scenarios";
import type { FakeRequest, SendHandler, Submission } from "./send-handler";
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

interface Sending {
  wire: Wire;
  handler: SendHandler;
  account: Account;
  options: ListenerOptions;
}

async function answerSend(
  { wire, handler, account, options }: Sending,
  incoming: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [body, { headers }] = [await readBody(incoming), incoming];
  const batchRoute = incoming.url === wire.batch?.path ? wire.batch : undefined;
  let parts: { submission: Submission; bytes: string }[];
  try {
    parts = batchRoute?.read(body, headers) ?? [
      { submission: await wire.readSend(body, headers), bytes: body.toString() },
    ];
  } catch (error) {
    return write(response, wire.refused("invalid_request", { ...PLAINLY, echo: ` ${rootCause(error).message}` }));
  }
  const cost = wire.limitsAddresses ? parts.flatMap(({ submission }) => recipientsOf(submission.mail)).length : 1;
  const tooMany: Step | undefined = account.admits(cost) ? undefined : { kind: "throttle", retryAfter: "1" };
  const forced: Step | undefined = wire.isAuthorized(headers, wire.sendPath) ? tooMany : { kind: "auth" };
  const batch = batchRoute && { bytes: body.toString(), size: parts.length };
  const items: [FakeRequest, Mail][] = [];
  for (const { submission, bytes } of parts)
    items.push([await handler.receive(submission, bytes, forced, batch), submission.mail]);
  const [[first, mail]] = items as [[FakeRequest, Mail]];
  const verdict = await (batch ? handler.decideBatch(items) : handler.decide(first, mail));
  await options.latency();

  const reply = (answer: WireReply): void => {
    const text = textOf(answer.body);
    for (const [request] of items) Object.assign(request, { status: answer.status, reply: text });
    write(response, answer);
  };
  if (verdict.kind === "answered" && batchRoute) reply(batchRoute.answered(verdict.mails));
  if (verdict.kind === "accepted") reply(wire.accepted(verdict.mail, verdict.dropped ?? []));
  if (verdict.kind === "raw") reply(verdict);
  if (verdict.kind === "lose_reply") response.destroy();
  if (verdict.kind === "refused") {
    const { why, retryAfter } = verdict;
    const waitMs = parseRetryAfter(retryAfter, first.at);
    const waitSeconds = waitMs === null ? null : Math.ceil(waitMs / 1000);
    reply(wire.refused(why, { retryAfter, waitSeconds, echo: handler.echoOf(mail) }));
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
    if (account.perSecond) response.setHeaders(new Headers(wire.limitHeaders?.(account.perSecond)));
    if (incoming.method === "POST" && (path === wire.sendPath || path === wire.batch?.path))
      return answerSend({ wire, handler, account, options }, incoming, response);
    if (path === "/_fake/mailbox") return write(response, { status: 200, body: handler.mailbox });
    const admitted = wire.limitsAddresses || account.admits(1);
    options.reads.push({ at, path, ...(!admitted && { throttled: true }) });
    trim(options.reads, options.logLimit);
    if (!admitted) return write(response, wire.refused("throttle", { ...PLAINLY, waitSeconds: 1 }));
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
