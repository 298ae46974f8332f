import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";

/** Terminates TLS as a load balancer does, and gives each request to the next of `upstreams`. */
export async function startTlsProxy() {
  const made = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=127.0.0.1 -keyout -";
  const pem = execFileSync("openssl", made.split(" "), { stdio: ["ignore", "pipe", "ignore"] });
  const upstreams: string[] = [];
  let turn = 0;
  const server = createServer({ key: pem, cert: pem }, (incoming, response) => {
    const headers = { ...incoming.headers, "x-forwarded-proto": "https" };
    const outgoing = request(upstreams[turn++ % upstreams.length] + incoming.url, { method: incoming.method, headers });
    outgoing.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    outgoing.on("error", () => response.destroy());
    incoming.pipe(outgoing);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `https://127.0.0.1:${server.address().port}`,
    upstreams,
    close: () => server.close().closeAllConnections(),
  };
}
