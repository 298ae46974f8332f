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

export async function isPresent({ _socket: socket }: Connection): Promise<boolean> {
  // Large mail leaves the socket paused, and its end is not seen behind a QUIT that has not been read.
  if (socket.isPaused()) {
    socket.resume();
    await endOfTurn();
  }
  return socket.readyState === "open";
}
