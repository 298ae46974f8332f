import type { SMTPServer } from "smtp-server";
import { endOfTurn } from "@/lib/base/turn";

export type Connection = SMTPServer["connections"] extends Set<infer One> ? One : never;

/** The library offers AUTH even where it then answers 538, by when the client has sent its key in the clear. */
export function offerAuthOnlyOverTls(connection: Connection): void {
  const send = connection.send.bind(connection);
  connection.send = (code, lines, context) => {
    const hides = Array.isArray(lines) && !connection.secure;
    send(code, hides ? lines.filter((line) => !line.startsWith("AUTH ")) : lines, context);
  };
}

/** The rest of this turn, one that reads a QUIT, and one that reads the end of the connection behind it. */
const TURNS_TO_SEE_AN_END = 3;

/** A busy process may not yet have read that its client left, and large mail leaves the socket paused. */
export async function isPresent({ _socket: socket }: Connection): Promise<boolean> {
  for (let turn = 0; turn < TURNS_TO_SEE_AN_END; turn++) {
    socket.resume();
    await endOfTurn();
  }
  return socket.readyState === "open";
}
