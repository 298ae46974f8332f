import { existsSync } from "node:fs";
import { describeConnection, readConnection } from "./database";
import type { Settings } from "./settings";
import { queryWarning } from "./smtp";
import { SIGN_IN_STREAM } from "./streams";

/** What is accepted, but is not taken as it was written. */
export function settingsWarnings({
  environment: { databaseUrl, poolSize, tracesWarning },
  apps,
  providers,
  streams,
  smtp,
  source,
}: Settings): string[] {
  const relays = Object.entries(providers).flatMap(([name, provider]) => {
    const warning = provider.type === "smtp" && queryWarning(provider);
    return warning ? `${source}: providers.${name}.${warning}` : [];
  });
  const signIn =
    streams[SIGN_IN_STREAM]?.secret === false
      ? `${source}: streams.${SIGN_IN_STREAM} is an ordinary stream, so its mail is kept and shown. Add secret: true to make it the built-in one.`
      : [];
  const locked =
    smtp && !smtp.tls && !smtp.allowPlain
      ? `${source}: smtp listens on ${smtp.host}, where signing in needs TLS, so nobody can. Set smtp.tls, or smtp.allowPlain on a private network.`
      : [];
  const folders = Object.entries(apps).flatMap(([name, { own }]) =>
    own.sharedTemplates && !existsSync(/* turbopackIgnore: true */ own.templates)
      ? `${source}: apps.${name}.templates names ${own.templates}, which does not exist. The app gets the top level's templates.`
      : [],
  );
  return [
    (databaseUrl && readConnection(databaseUrl, poolSize).warning) || [],
    relays,
    signIn,
    folders,
    locked,
    tracesWarning ?? [],
  ].flat();
}

/** Where the ledger is and where mail goes, so that a variable that was lost shows at once. It holds no secret. */
export function describeSetup(settings: Settings): string[] {
  const { databaseUrl, dataDir, traces } = settings.environment;
  const database = databaseUrl
    ? describeConnection(readConnection(databaseUrl))
    : `embedded, in ${dataDir} (DATABASE_URL is not set)`;
  const providers = Object.entries(settings.providers).map(
    ([name, { type }]) => `${name} (${type === "sandbox" ? "sandbox: its mail reaches nobody" : type})`,
  );
  const traced = traces ? [`Traces: ${new URL(traces.url).host} (${traces.protocol})`] : [];
  return [`Database: ${database}`, `Providers: ${providers.join(", ")}`, ...traced];
}

export const summarize = (settings: Settings): string =>
  [...describeSetup(settings), ...settingsWarnings(settings).map((warning) => `Warning: ${warning}`)].join("\n");
