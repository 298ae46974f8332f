import type { SMTPServer } from "smtp-server";
import { Problem } from "@/lib/base/errors";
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

/** Throws if the client has hung up. */
export async function checkPresent({ _socket: socket }: Connection): Promise<void> {
  // Large mail leaves the socket paused, and its end is not seen behind a QUIT that has not been read.
  if (socket.isPaused()) {
    socket.resume();
    await endOfTurn();
  }
  if (socket.readyState !== "open") throw new Problem("wrong_state", "The client left before its mail was stored.");
}
