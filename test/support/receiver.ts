import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A local HTTP server that records what is posted to it, until the running test ends. Set `answer` to change its reply. */
export async function receiverForTest() {
  const receiver = {
    url: "",
    requests: [],
    bodies: () => receiver.requests.map(({ body }) => JSON.parse(body)),
    answer: (_request) => ({ status: 200 }),
  };
  const server = createServer(async (incoming, response) => {
    const request = { path: incoming.url, headers: incoming.headers, body: await text(incoming) };
    receiver.requests.push(request);
    const { status, headers, body } = await receiver.answer(request);
    response.writeHead(status, headers).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${server.address().port}`;
  return receiver;
}
