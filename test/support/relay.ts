import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { databaseForTest } from "./database";

/** A way to a new database that can be cut or frozen, so that one test's outage does not reach the others. */
export async function databaseBehindRelay() {
  const url = new URL(await databaseForTest());
  const target = { host: url.hostname, port: Number(url.port) };
  const links = [];
  let frozen = false;
  const join = ([near, far]) => near.pipe(far).pipe(near);
  const server = createServer((near) => {
    const link = [near, connect(target)].map((socket) => socket.on("error", () => {}));
    links.push(link);
    if (!frozen) join(link);
  });
  const open = (port) => once(server.listen(port, "127.0.0.1"), "listening");
  await open(0);
  url.port = server.address().port;
  const cut = () => {
    server.close();
    for (const socket of links.flat()) socket.destroy();
  };
  onTestFinished(cut);
  return {
    url: url.href,
    cut,
    mend: () => open(Number(url.port)),
    freeze: () => {
      frozen = true;
      for (const socket of links.flat()) socket.unpipe();
    },
    thaw: () => {
      frozen = false;
      links.forEach(join);
    },
  };
}
