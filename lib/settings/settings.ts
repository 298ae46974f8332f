import { hostname } from "node:os";
import path from "node:path";
import { parseSender } from "@/lib/base/address";
import { SettingsError } from "@/lib/base/errors";
import { parseOrExplain } from "@/lib/base/explain";
import { DEFAULT_APP } from "@/lib/policy/apps";
import { type App, appFaults, type OwnSettings, resolveApp } from "./apps";
import type { Environment } from "./environment";
import { type SettingsFile, settingsFile } from "./file";
import { type ProviderSettings, providerSettings } from "./providers";
import { relayOf } from "./smtp";
import { resolveSmtpIntake, type SmtpIntake } from "./smtp-intake";
import { resolveStream, resolveStreams, type Stream, streamFaults } from "./streams";
import type { WebhookSettings } from "./webhooks";

export interface Settings extends OwnSettings, Omit<SettingsFile, keyof OwnSettings | "apps" | "webhooks" | "smtp"> {
  /** `default` is always among them. */
  apps: Record<string, App>;
  /** The folders of templates that apps have for themselves. */
  appFolders: string[];
  /** The top level's, and every app's. */
  webhooks: WebhookSettings[];
  /** Undefined while SMTP intake is off. */
  smtp: SmtpIntake | undefined;
  environment: Environment;
  /** What to call the settings in an error: the file's name. */
  source: string;
  /** The file as it was written, with its defaults. */
  file: SettingsFile;
}

const SANDBOX_SENDER = "Sendledger <no-reply@sandbox.example>";

function impliedProviders({ infrai, databaseUrl }: Environment): Record<string, ProviderSettings> {
  if (infrai) return { infrai: providerSettings.parse({ type: "infrai", ...infrai }) };
  if (!databaseUrl) return { sandbox: providerSettings.parse({ type: "sandbox" }) };
  throw new SettingsError(
    "providers is required with DATABASE_URL, so that no mail is swallowed by accident. " +
      "Name one in sendledger.yaml (type: sandbox for a trial), or set INFRAI_API_KEY.",
  );
}

/** For EHLO. Relays such as Google's refuse the `[127.0.0.1]` that a host with a one-word name would give. */
function ownName({ environment, from }: Settings): string | undefined {
  const names = [hostname(), new URL(environment.publicUrl).hostname, parseSender(from)?.address.split("@")[1]];
  return names.find((name) => /\.(?!local(domain)?$)[a-z][a-z\d-]*$/i.test(name ?? ""));
}

function* realMailFaults(from: string | undefined, { verification, environment }: Settings): Generator<string> {
  if (!from) yield "from is required with a real provider. Set it, or SENDLEDGER_FROM, to an address of your domain.";
  if (!environment.hasExplicitUrl && !verification.linkUrl) {
    yield `links in real mail would point to ${environment.publicUrl}. Set SENDLEDGER_PUBLIC_URL, SENDLEDGER_URL or verification.linkUrl.`;
  }
}

/** Checks what was written and fills in every default. `file` is where it was read from. */
export function resolveSettings(written: unknown, environment: Environment, file = "sendledger.yaml"): Settings {
  const source = path.basename(file);
  const parsed = parseOrExplain(settingsFile, written ?? {}, source);
  const named = structuredClone(parsed.providers);
  const providers = Object.keys(named).length > 0 ? named : impliedProviders(environment);
  const providerNames = Object.keys(providers);
  const streams = Object.entries(resolveStreams(parsed.streams, providerNames));
  const from = parsed.from ?? environment.from;
  const folder = path.dirname(file);
  const writtenApps = Object.entries<SettingsFile["apps"][string]>({ [DEFAULT_APP]: null, ...parsed.apps });
  const top = {
    ...parsed,
    from: from ?? SANDBOX_SENDER,
    templates: path.resolve(folder, parsed.templates ?? "templates"),
    webhooks: [
      ...parsed.webhooks,
      ...writtenApps.flatMap(([app, own]) => own?.webhooks?.map((endpoint) => ({ ...endpoint, app })) ?? []),
    ],
    smtp: resolveSmtpIntake(parsed.smtp, environment, folder),
    providers,
    streams: Object.fromEntries(streams),
    environment,
    source,
    file: parsed,
  };
  const apps = writtenApps.map(([name, app]) => [name, resolveApp(app ?? {}, top, folder)] as const);
  const appFolders = apps.flatMap(([, { own }]) => (own.sharedTemplates ? own.templates : []));
  const settings = settingsOf({ ...top, apps: Object.fromEntries(apps), appFolders }, DEFAULT_APP);

  for (const provider of Object.values(providers)) {
    if (provider.type === "smtp") provider.helloName = relayOf(provider).helloName ?? ownName(settings);
  }

  const faults = streams.flatMap(([name, stream]) => [...streamFaults(name, stream, providerNames)]);
  faults.push(...apps.flatMap(([name, app]) => [...appFaults(name, app)]));
  if (Object.values(providers).some(({ type }) => type !== "sandbox")) faults.push(...realMailFaults(from, settings));
  if (parsed.retention.content > parsed.retention.records) {
    faults.push(
      "retention.content is longer than retention.records, and content goes with its record. Shorten content or lengthen records.",
    );
  }
  if (faults.length > 0) throw new SettingsError(faults.map((fault) => `${source}: ${fault}`).join("\n"));
  return settings;
}

/** A stream that has left the settings still has mail in the ledger, which is shown and settled under the defaults. */
export function streamOf(settings: Settings, name: string): Stream {
  return settings.streams[name] ?? resolveStream(name, {}, Object.keys(settings.providers));
}

/** The settings as one app's mail meets them. */
export const settingsOf = (settings: Settings, app: string): Settings => ({ ...settings, ...settings.apps[app]?.own });
