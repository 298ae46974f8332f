import { isIPv4 } from "node:net";
import path from "node:path";
import { z } from "zod";
import { duration } from "@/lib/base/duration";
import type { Environment } from "./environment";
import { count, flag, port, section } from "./fields";

const DEFAULT_PORT = 2587;

export const smtpIntakeSettings = section({
  port: port.optional(),
  tlsPort: port.optional(),
  host: z.string().min(1).optional(),
  tls: section({ cert: z.string().min(1), key: z.string().min(1) }).optional(),
  allowPlain: flag.default(false),
  maxConnections: count.default(200),
  idleTimeout: duration.prefault("5m"),
}).refine(({ tls, tlsPort }) => tls || tlsPort === undefined, {
  path: ["tlsPort"],
  error: "needs a certificate. Set smtp.tls, or remove it",
});

type Written = z.output<typeof smtpIntakeSettings>;

export interface SmtpIntake extends Written {
  port: number;
  host: string;
}

// By where it listens and not by who connects, since behind a local proxy every client seems to be on loopback.
const isLoopback = (host: string): boolean =>
  host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."));

/** A bare `smtp:` is null, and turns it on. Files are found from `folder`. */
export function resolveSmtpIntake(
  written: Written | null | undefined,
  { smtpPort, host: ownHost }: Environment,
  folder: string,
): SmtpIntake | undefined {
  if (written === undefined && smtpPort === undefined) return undefined;
  const { host = ownHost, tls, ...rest } = written ?? smtpIntakeSettings.parse({});
  return {
    ...rest,
    host,
    port: rest.port ?? smtpPort ?? DEFAULT_PORT,
    tls: tls && { cert: path.resolve(folder, tls.cert), key: path.resolve(folder, tls.key) },
    allowPlain: rest.allowPlain || isLoopback(host),
  };
}
