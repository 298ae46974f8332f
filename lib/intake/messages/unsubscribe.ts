import { type Address, parseAddress } from "@/lib/base/address";
import type { Context } from "@/lib/ledger/context";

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
