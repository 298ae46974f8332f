import postgres from "postgres";
import { rootCause } from "@/lib/base/errors";

/** A line of pg_hba.conf that is only for plain connections, or a handshake that fails. */
const TLS_REFUSED = /^(?:28000|ERR_SSL|EPROTO)/;

/** The code of the error that connecting ends in, or null. */
async function tryConnecting(url: string, ssl: "prefer" | false): Promise<string | null> {
  const probe = postgres(url, {
    ssl,
    max: 1,
    prepare: false,
    connect_timeout: 2,
    query_timeout: 2,
    fetch_types: false,
  });
  try {
    await probe`select`;
    return null;
  } catch (error) {
    return rootCause(error).code ?? "";
  } finally {
    await probe.end({ timeout: 0 });
  }
}

/**
 * Where nothing names a mode, libpq uses TLS if the server offers it, and does without if the server then refuses it.
 * The driver would never ask. Undefined leaves the mode to the URL and the environment.
 */
export async function defaultTls(url: string): Promise<"prefer" | false | undefined> {
  if (process.env.PGSSLMODE || process.env.PGSSL || /[?&]ssl(?:mode|rootcert|cert|key)?=/.test(url)) return undefined;
  const isRefused = TLS_REFUSED.test((await tryConnecting(url, "prefer")) ?? "");
  return isRefused && (await tryConnecting(url, false)) === null ? false : "prefer";
}
