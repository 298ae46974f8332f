// mailauth reads a DKIM key by itself only here, and ships no types for it.
declare module "mailauth/lib/tools.js" {
  export function getPublicKey(
    type: "DKIM",
    name: string,
    minBitLength: number,
    resolver: import("mailauth").DNSResolver,
  ): Promise<unknown>;
}
