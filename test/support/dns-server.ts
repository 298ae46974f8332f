import dns2 from "dns2";

const { Packet } = dns2;
const NO_SUCH_NAME = 3;
const REFUSED = 5;

/**
 * A local DNS server with these TXT records by name. Given null, it refuses every question. A function
 * gives either, anew for each question.
 */
export async function dnsServer(given) {
  const server = dns2.createServer({
    udp: true,
    handle(request, send) {
      const records = typeof given === "function" ? given() : given;
      const response = Packet.createResponseFromRequest(request);
      const [{ name }] = request.questions;
      const texts = records?.[name.toLowerCase()];
      if (!texts) response.header.rcode = records ? NO_SUCH_NAME : REFUSED;
      for (const text of [texts ?? []].flat()) {
        response.answers.push({
          name,
          type: Packet.TYPE.TXT,
          class: Packet.CLASS.IN,
          ttl: 0,
          data: text.match(/.{1,255}/g),
        });
      }
      send(response);
    },
  });
  const { udp } = await server.listen({ udp: { port: 0, address: "127.0.0.1" } });
  return { address: `127.0.0.1:${udp.port}`, close: () => server.close() };
}
