import { once } from "node:events";
import { serve } from "@hono/node-server";
import { onTestFinished } from "vitest";

/** Serves a function from request to response on the loopback address until the running test ends, and gives its URL. */
export async function listenForTest(fetch) {
  const server = serve({ fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
