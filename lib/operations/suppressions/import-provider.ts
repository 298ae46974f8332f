import { parseAddress } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { storableBody } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { isReadError, type Provider } from "@/lib/providers/provider";
import { type ImportOptions, type ImportResult, importList, type ReadLine } from "./import";
import { listRateLimiter } from "./rate-limiter";
import { problem } from "./read-reason";

async function* linesAt(ctx: Context, provider: Provider): AsyncGenerator<ReadLine[]> {
  let line = 0;
  try {
    for await (const listed of provider.suppressions?.list(listRateLimiter(ctx, provider)) ?? []) {
      const address = parseAddress(listed.address);
      const { reason, diagnostic } = listed;
      const entry = address
        ? { address, reason, diagnostic, stream: null }
        : problem("This is not one usable email address.");
      yield [{ line: ++line, entry }];
    }
  } catch (error) {
    if (!isReadError(error)) throw error;
    const why = storableBody(error.message, provider.secrets);
    throw new Problem("upstream_failed", `${provider.name} did not give its whole list, so try again: ${why}`, {
      retryAfterMs: error.waitMs ?? undefined,
    });
  }
}

/** Copies a provider's own list, so that mail which it would drop is stopped here, where a person can see why. */
export async function importFromProvider(ctx: Context, name: string, options: ImportOptions): Promise<ImportResult> {
  const provider = ctx.providers.get(name);
  if (!provider) throw new Problem("not_found", "There is no provider of that name.");
  if (!provider.suppressions) throw new Problem("wrong_state", `${name} keeps no suppression list that can be read.`);
  const lines = linesAt(ctx, provider);
  return importList(ctx, { source: "provider", name, digest: name, totalRows: null, lines }, options);
}
