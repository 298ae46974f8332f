import { existsSync } from "node:fs";
import { describeConnection, readConnection } from "./database";
import type { Settings } from "./settings";
import { queryWarning } from "./smtp";

/** What is accepted, but is not taken as it was written. */
export function settingsWarnings({
  environment: { databaseUrl, poolSize, tracesWarning },
  apps,
  providers,
  smtp,
  source,
}: Settings): string[] {
  const relays = Object.entries(providers).flatMap(([name, provider]) => {
    const warning = provider.type === "smtp" && queryWarning(provider);
    return warning ? `${source}: providers.${name}.${warning}` : [];
  });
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
