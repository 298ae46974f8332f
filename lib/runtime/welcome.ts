import { sandboxKey } from "@/lib/access/api-keys";
import { ensureFirstAdmin, firstAdminLink } from "@/lib/access/setup";
import type { Context } from "@/lib/ledger/context";
import { summarize } from "@/lib/settings/summary";
import type { Runtime } from "./runtime";

/** What to put after `Bearer`. A key is printed only for a trial, and that key can never send real mail. */
async function keyToShow(ctx: Context): Promise<string | null> {
  const { apiKey, databaseUrl } = ctx.settings.environment;
  if (apiKey) return "$SENDLEDGER_API_KEY";
  return databaseUrl ? null : sandboxKey(ctx);
}

export async function welcomeText(ctx: Context): Promise<string> {
  await ensureFirstAdmin(ctx);
  const { url } = ctx.settings.environment;
  const [setupLink, key] = [await firstAdminLink(ctx), await keyToShow(ctx)];
  const curl = [
    `curl ${url}/api/v1/verifications`,
    `-H "Authorization: Bearer ${key}"`,
    `-H "Content-Type: application/json"`,
    `-d '{"accountId":"account-1","email":"ann@example.com"}'`,
  ];
  const paragraphs = [
    summarize(ctx.settings),
    `Sendledger is at ${url}`,
    setupLink && `Create the first admin with this link, which works once:\n  ${setupLink}`,
    key ? `Send a verification mail:\n  ${curl.join(" ")}` : `Your app needs an API key. Create one at ${url}/api-keys`,
  ];
  return `\n${paragraphs.filter(Boolean).join("\n\n")}\n\n`;
}

/** Tells whoever started the server where to go next. Off a terminal, stdout holds JSON lines and nothing else. */
export async function welcome({ ctx }: Runtime): Promise<void> {
  (process.stdout.isTTY ? process.stdout : process.stderr).write(await welcomeText(ctx));
}
