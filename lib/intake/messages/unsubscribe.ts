import { type Address, parseAddress } from "@/lib/base/address";
import type { Context } from "@/lib/ledger/context";

export interface Subscription {
  address: Address;
  stream: string;
  /** Of the mail that held the link. */
  locale?: string;
}

// The token is the sealed pair itself, so it keeps working after retention has removed its message.
type Token = ["unsubscribe", address: string, stream: string, locale?: string];

export function unsubscribeUrl({ vault, settings }: Context, address: string, stream: string, locale?: string): string {
  const token: Token = locale ? ["unsubscribe", address, stream, locale] : ["unsubscribe", address, stream];
  return `${settings.environment.publicUrl}/unsubscribe/${vault.seal(token).toString("base64url")}`;
}

export function readSubscription({ vault }: Context, token: string): Subscription | null {
  try {
    const [purpose, text, stream, locale] = vault.open<Token>(Buffer.from(token, "base64url"));
    const address = purpose === "unsubscribe" ? parseAddress(text) : null;
    return address && { address, stream, locale };
  } catch {
    return null;
  }
}
