import { once } from "node:events";
import { createServer } from "node:http";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { HttpClient } from "./client";

async function clientForTest() {
  const server = createServer(({ url, socket }, response) => {
    if (url === "/cut") socket.destroy();
    else if (url === "/long") response.end("x".repeat(100));
    else if (url !== "/hang")
      response.writeHead(200, url === "/last" ? { connection: "close" } : {}).end(`${socket.remotePort}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = new HttpClient(`http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => client.close().then(() => void server.close()));
  // undici frees a connection one turn of the event loop after its reply.
  const post = (path, timeoutMs = 60_000) =>
    client.exchange({ method: "POST", path, body: "{}", timeoutMs, maxBytes: 10 }).finally(setImmediate);
  return { server, client, post };
}

test("requests at one time have a connection each, and later ones use those again", async () => {
  const { post } = await clientForTest();
  const ports = async () => (await Promise.all([post("/"), post("/"), post("/")])).map(({ text }) => text).sort();
  const first = await ports();
  expect(new Set(first).size).toBe(3);
  expect(await ports()).toEqual(first);
});

test.each(["/cut", "/long", "/last", "/hang"])("the request after %s is answered on a new connection", async (path) => {
  const { post } = await clientForTest();
  const before = await post("/");
  await post(path, path === "/hang" ? 50 : undefined);
  const after = await post("/");
  expect(after).toMatchObject({ status: 200, complete: true });
  expect(after.text).not.toBe(before.text);
});

test("closing ends a request in flight in doubt, and a later one never leaves", async () => {
  const { server, client, post } = await clientForTest();
  const hanging = post("/hang");
  await once(server, "request");
  await client.close();
  expect([await hanging, await post("/")]).toMatchObject([
    { status: null, left: true },
    { status: null, left: false },
  ]);
});
