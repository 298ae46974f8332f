import path from "node:path";
import { z } from "zod";
import { SettingsError } from "@/lib/base/errors";
import { parseOrExplain } from "@/lib/base/explain";
import { readConnection } from "./database";
import { count, httpUrl, port, sender } from "./fields";
import { readTraceExport, type TraceExport } from "./traces";

export type Variables = Record<string, string | undefined>;

const longSecret = z.string().min(32, "must be 32 characters or more. Make one with: openssl rand -base64 32");

const variables = z
  .object({
    PORT: port.default(3000),
    SENDLEDGER_SMTP_PORT: port.optional(),
    SENDLEDGER_HOST: z.string().default("127.0.0.1"),
    SENDLEDGER_URL: httpUrl
      .refine(
        (url) => !URL.canParse(url) || /^\/*$/.test(new URL(url).pathname),
        "must have no path: the dashboard is served only from the root of a host. Give it a host or a port of its own. " +
          "Links in mail can keep the path, through SENDLEDGER_PUBLIC_URL",
      )
      .optional(),
    SENDLEDGER_PUBLIC_URL: httpUrl.optional(),
    DATABASE_URL: z
      .string()
      .regex(/^postgres(ql)?:\/\//, "must start with postgres:// or postgresql://")
      .optional(),
    DATABASE_POOL_SIZE: count.optional(),
    SENDLEDGER_DATA_DIR: z.string().default("./data"),
    SENDLEDGER_SECRET: longSecret.optional(),
    SENDLEDGER_CONFIG: z.string().optional(),
    SENDLEDGER_API_KEY: longSecret.optional(),
    SENDLEDGER_ADMIN_EMAIL: z.email("must be an email address").optional(),
    SENDLEDGER_ADMIN_PASSWORD: z.string().min(8, "must be 8 characters or more").optional(),
    SENDLEDGER_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
    SENDLEDGER_FROM: sender.optional(),
    SENDLEDGER_WORKER: z.string().optional(),
    CRON_SECRET: z.string().optional(),
    INFRAI_API_KEY: z.string().optional(),
    EMAIL_API_BASE_URL: httpUrl.optional(),
  })
  .superRefine((given, context) => {
    const needs = (present: keyof typeof given, missing: keyof typeof given, fix: string): void => {
      if (given[present] === undefined || given[missing] !== undefined) return;
      context.addIssue({ code: "custom", path: [missing], message: `is required with ${present}. ${fix}` });
    };
    needs("DATABASE_URL", "SENDLEDGER_SECRET", "Make one with `openssl rand -base64 32`, and keep a copy.");
    needs("SENDLEDGER_ADMIN_EMAIL", "SENDLEDGER_ADMIN_PASSWORD", "Set both, or neither to get a setup link.");
    needs("SENDLEDGER_ADMIN_PASSWORD", "SENDLEDGER_ADMIN_EMAIL", "Set both, or neither to get a setup link.");
  });

export interface Environment {
  port: number;
  smtpPort: number | undefined;
  host: string;
  /** The dashboard's address, without a final slash. */
  url: string;
  /** The base of links in mail, without a final slash. */
  publicUrl: string;
  /** False when the two above are only a guess from the host and port. */
  hasExplicitUrl: boolean;
  databaseUrl: string | undefined;
  poolSize: number | undefined;
  dataDir: string;
  secret: string | undefined;
  configFile: string | undefined;
  apiKey: string | undefined;
  admin: { email: string; password: string } | undefined;
  cronSecret: string | undefined;
  /** No loop runs: requests and the cron routes do the engine's work. */
  cronDriven: boolean;
  logLevel: string;
  from: string | undefined;
  infrai: { apiKey: string; baseUrl: string | undefined } | undefined;
  traces?: TraceExport;
  tracesWarning?: string;
  /** The variables that libraries read for themselves, once. */
  ofLibraries: Variables;
}

export function addressOf(host: string, port: number): string {
  if (host === "0.0.0.0" || host === "::") return `http://127.0.0.1:${port}`;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** For a command that calls a running server. It needs nothing else, so it works from any machine. */
export function readClientEnvironment({ PORT, SENDLEDGER_HOST, SENDLEDGER_URL, SENDLEDGER_API_KEY }: Variables): {
  url: string;
  apiKey: string;
} {
  const apiKey = SENDLEDGER_API_KEY?.trim();
  if (!apiKey || !/^[!-~]+$/.test(apiKey))
    throw new SettingsError(
      "SENDLEDGER_API_KEY must be set to an API key, since this command asks the running server.",
    );
  return { url: readEnvironment({ PORT, SENDLEDGER_HOST, SENDLEDGER_URL }).url, apiKey };
}

export function readEnvironment(given: Variables): Environment {
  // Compose files and `.env` templates leave unused names empty.
  const set = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== ""));
  const found = parseOrExplain(variables, set, "environment");
  if (found.DATABASE_URL) readConnection(found.DATABASE_URL);
  const url = found.SENDLEDGER_URL ?? addressOf(found.SENDLEDGER_HOST, found.PORT);
  const { SENDLEDGER_ADMIN_EMAIL: email, SENDLEDGER_ADMIN_PASSWORD: password } = found;
  return {
    port: found.PORT,
    smtpPort: found.SENDLEDGER_SMTP_PORT,
    host: found.SENDLEDGER_HOST,
    url: url.replace(/\/+$/, ""),
    publicUrl: (found.SENDLEDGER_PUBLIC_URL ?? url).replace(/\/+$/, ""),
    hasExplicitUrl: Boolean(found.SENDLEDGER_PUBLIC_URL ?? found.SENDLEDGER_URL),
    databaseUrl: found.DATABASE_URL,
    poolSize: found.DATABASE_POOL_SIZE,
    dataDir: path.resolve(found.SENDLEDGER_DATA_DIR),
    secret: found.SENDLEDGER_SECRET,
    configFile: found.SENDLEDGER_CONFIG,
    apiKey: found.SENDLEDGER_API_KEY,
    admin: email && password ? { email, password } : undefined,
    cronSecret: found.CRON_SECRET,
    cronDriven: found.SENDLEDGER_WORKER === "off" && found.CRON_SECRET !== undefined,
    logLevel: found.SENDLEDGER_LOG_LEVEL,
    from: found.SENDLEDGER_FROM,
    infrai: found.INFRAI_API_KEY ? { apiKey: found.INFRAI_API_KEY, baseUrl: found.EMAIL_API_BASE_URL } : undefined,
    ...readTraceExport(set),
    ofLibraries: Object.fromEntries(Object.entries(set).filter(([name]) => /^(AWS_|OTEL_|PG)/.test(name))),
  };
}
