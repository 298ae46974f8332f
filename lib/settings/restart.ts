import { SettingsError } from "@/lib/base/errors";
import { addressOf, type Environment } from "./environment";
import type { Settings } from "./settings";
import type { SmtpIntake } from "./smtp-intake";

/** What a process has opened for good, by the variable that sets it. */
const OPENED = {
  PORT: "port",
  SENDLEDGER_HOST: "host",
  DATABASE_URL: "databaseUrl",
  DATABASE_POOL_SIZE: "poolSize",
  SENDLEDGER_DATA_DIR: "dataDir",
  SENDLEDGER_SECRET: "secret",
  SENDLEDGER_WORKER: "cronDriven",
} as const satisfies Record<string, keyof Environment>;

const LISTENING = ["port", "tlsPort", "host"] as const;

function keepEnvironment(running: Environment, read: Environment): Environment {
  // An address that nobody set is a guess from the host and the port, which stay.
  const asListening = (url: string): string =>
    url === addressOf(read.host, read.port) && url !== running.url ? addressOf(running.host, running.port) : url;
  return {
    ...read,
    ...Object.fromEntries(Object.values(OPENED).map((field) => [field, running[field]])),
    url: asListening(read.url),
    publicUrl: asListening(read.publicUrl),
    traces: running.traces,
    ofLibraries: running.ofLibraries,
  };
}

function keepListener(running: SmtpIntake | undefined, read: SmtpIntake | undefined): SmtpIntake | undefined {
  if (!running || !read) return running;
  const { port, tlsPort, host } = running;
  return {
    ...read,
    port,
    tlsPort,
    host,
    tls: read.tls ?? (tlsPort === undefined ? undefined : running.tls),
    // It follows from the host, and loopback's leniency must not reach a port that is still open to the network.
    allowPlain: read.host === host ? read.allowPlain : running.allowPlain,
  };
}

function namesToRestart({ environment, smtp }: Settings, read: Settings): string[] {
  const [before, after] = [environment.ofLibraries, read.environment.ofLibraries];
  const opened = Object.entries(OPENED).filter(([, field]) => environment[field] !== read.environment[field]);
  return [
    ...opened.map(([name]) => name),
    ...Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]),
    ...(smtp && read.smtp ? LISTENING.filter((key) => smtp[key] !== read.smtp?.[key]).map((key) => `smtp.${key}`) : []),
    ...(Boolean(smtp) === Boolean(read.smtp) ? [] : ["smtp"]),
  ];
}

/** The settings that a running process can take from those just read, and the names of what it cannot. */
export function withoutRestart(running: Settings, read: Settings): { next: Settings; needsRestart: string[] } {
  const namesProvider = ({ file, environment }: Settings): boolean =>
    Object.keys(file.providers).length > 0 || environment.infrai !== undefined;
  // A file that is missing or half written reads as no settings, which would give real mail to the sandbox.
  if (namesProvider(running) && !namesProvider(read))
    throw new SettingsError(`${running.source} is missing or names no provider. Name one (type: sandbox for a trial).`);
  const environment = keepEnvironment(running.environment, read.environment);
  return {
    next: { ...read, environment, smtp: keepListener(running.smtp, read.smtp) },
    needsRestart: namesToRestart(running, read),
  };
}
