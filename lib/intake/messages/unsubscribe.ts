import { type Address, parseAddress } from "@/lib/base/address";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";

export interface Subscription {
  address: Address;
  stream: string;
}

// The token is the sealed pair itself, so it keeps working after retention has removed its message.
type Token = ["unsubscribe", address: string, stream: string];

export function unsubscribeUrl({ vault, settings }: Context, address: string, stream: string): string {
  return `${settings.environment.publicUrl}/unsubscribe/${vault.seal<Token>(["unsubscribe", address, stream]).toString("base64url")}`;
}

export function readSubscription({ vault }: Context, token: string): Subscription | null {
  try {
    const [purpose, text, stream] = vault.open<Token>(Buffer.from(token, "base64url"));
    const address = purpose === "unsubscribe" ? parseAddress(text) : null;
    return address && { address, stream };
  } catch {
    return null;
  }
}

export async function unsubscribe(ctx: Context, { address, stream }: Subscription): Promise<void> {
  await transact(ctx, async (tx) => {
    const { suppressed } = await apply(tx, {
      suppress: [{ address, stream, reason: "unsubscribe", source: "recipient" }],
    });
    await apply(tx, { audit: suppressed.map((subjectId) => ({ action: "suppression.unsubscribe", subjectId })) });
  });
}
