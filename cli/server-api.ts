import { SECOND } from "@/lib/base/clock";
import { rootCause, SettingsError } from "@/lib/base/errors";
import { readClientEnvironment } from "@/lib/settings/environment";

const PATIENCE_MS = 30 * SECOND;

/** Calls the running server, for a command that cannot open the ledger itself: the embedded one has one owner. */
export async function callServer<Answer>(path: string, body?: object): Promise<Answer> {
  const { url, apiKey } = readClientEnvironment(process.env);
  const response = await fetch(`${url}/api/v1${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch((error: unknown) => {
    const { code, message } = rootCause(error);
    const why = typeof code === "string" ? code : message;
    throw new Error(`Sendledger does not answer at ${url} (${why}). Start it, or correct SENDLEDGER_URL.`);
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (answer?.code === "invalid_settings") throw new SettingsError(answer.detail);
  const hint = response.status === 401 || response.status === 403 ? "SENDLEDGER_API_KEY" : "SENDLEDGER_URL";
  throw new Error(
    `${url} answered ${response.status}: ${answer?.detail ?? "this is not Sendledger's API."} Check ${hint}.`,
  );
}
