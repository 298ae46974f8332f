import pino, { type DestinationStream, type Logger } from "pino";
import pretty from "pino-pretty";
import { rootCause } from "./errors";
import { redact } from "./redact";

export type Log = Logger;

/** Room for the lines of a whole batch of replies, since each write wakes another thread. */
const LARGEST_WRITE_BYTES = 256 * 1024;

function describeError(error: unknown): Record<string, string | undefined> {
  const { name, message, code, stack } = rootCause(error);
  return { name, code, message: redact(message), stack: stack && redact(stack) };
}

let stamped = { at: 0, text: "" };

/** A batch of replies logs hundreds of lines in a millisecond. */
function timestamp(): string {
  const at = Date.now();
  if (at !== stamped.at) stamped = { at, text: pino.stdTimeFunctions.isoTime() };
  return stamped.text;
}

function standardOutput(): DestinationStream {
  if (process.stdout.isTTY) return pretty({ ignore: "pid,hostname", singleLine: true });
  // Given text, it measures all that waits to be written again for each line. Its types know only text.
  const output = pino.destination({ sync: false, contentMode: "buffer", maxWrite: LARGEST_WRITE_BYTES });
  return { write: (line) => void output.write(Buffer.from(line) as never) };
}

/** JSON lines, or readable ones on a terminal. Pass an error as `{ error }` and it is redacted. */
export function createLog(level: string, destination: DestinationStream = standardOutput()): Log {
  return pino(
    {
      level,
      base: undefined,
      formatters: { level: (label) => ({ level: label }) },
      timestamp,
      serializers: { error: describeError },
    },
    destination,
  );
}
