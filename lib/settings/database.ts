import { SettingsError } from "@/lib/base/errors";

export const DEFAULT_POOL_SIZE = 16;
/** Three for the work, since an upgrade holds one while it uses others, and one each for reports, notices and the ping. */
const SMALLEST_POOL = 6;
const LONGEST_NAME_BYTES = 63;

export interface Connection {
  /** For the driver, without the parameters below. */
  url: string;
  schema: string | undefined;
  /** A pooler in transaction mode is in between, so nothing lasts longer than a transaction. */
  pooled: boolean;
  /** All of a process's connections together. */
  poolSize: number;
  warning: string | undefined;
}

/** Reads the parameters that Prisma and Supabase put in a URL. Postgres would take them for settings of its own. */
export function readConnection(databaseUrl: string, givenPoolSize?: number): Connection {
  const [base = "", ...rest] = databaseUrl.split("?");
  const parameters = new URLSearchParams(rest.join("?"));
  const take = (name: string, rule: string, fits: (value: string) => boolean): string | undefined => {
    const value = parameters.get(name) ?? undefined;
    parameters.delete(name);
    if (value === undefined || fits(value)) return value;
    throw new SettingsError(`environment: ${name} in DATABASE_URL must be ${rule}.`);
  };
  const isName = (name: string): boolean => /^[^\0]+$/.test(name) && Buffer.byteLength(name) <= LONGEST_NAME_BYTES;
  const schema = take("schema", `a name of 1 to ${LONGEST_NAME_BYTES} bytes`, isName);
  const pooled = take("pgbouncer", "true or false", (value) => /^(true|false|1|0)$/i.test(value));
  const limit = take("connection_limit", "a whole number", (value) => /^\d{1,6}$/.test(value));
  const bounds = [givenPoolSize, limit].flatMap((bound) => (bound === undefined ? [] : Number(bound)));
  const wanted = bounds.length > 0 ? Math.min(...bounds) : DEFAULT_POOL_SIZE;
  const source = wanted === givenPoolSize ? "DATABASE_POOL_SIZE" : "connection_limit in DATABASE_URL";
  // The driver drops the URL's own port once a parameter names the host. libpq keeps it.
  const port = /^\w+:\/\/(?:.*@)?[^/,]*:(\d+)(?:\/|$)/.exec(base)?.[1];
  if (port && parameters.has("host") && !parameters.has("port")) parameters.set("port", port);
  return {
    url: parameters.size > 0 ? `${base}?${parameters}` : base,
    schema,
    pooled: /^(true|1)$/i.test(pooled ?? ""),
    poolSize: Math.max(wanted, SMALLEST_POOL),
    warning:
      wanted < SMALLEST_POOL
        ? `${source} is ${wanted}, too few connections to work with. Up to ${SMALLEST_POOL} will be used.`
        : undefined,
  };
}

/** Where the ledger is, without the user or the password. */
export function describeConnection({ url, schema }: Connection): string {
  const place = url.replace(/^\w+:\/\/(?:[^?]*@)?/, "").replace(/\?.*/s, "");
  return `Postgres at ${place}${schema ? `, schema ${schema}` : ""}`;
}
