import { createHash, timingSafeEqual } from "node:crypto";
import { type Actor, PERMISSIONS } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export function bearerToken(headers: Headers): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

export function isSecret(given: string | undefined, secret: string | undefined): boolean {
  return given !== undefined && secret !== undefined && timingSafeEqual(digest(given), digest(secret));
}

/** Who is asking, or null if the request proves nobody. */
export async function authenticate({ settings }: Context, request: Request): Promise<Actor | null> {
  if (!isSecret(bearerToken(request.headers), settings.environment.apiKey)) return null;
  return { kind: "key", id: "environment", name: "SENDLEDGER_API_KEY", permissions: PERMISSIONS };
}
