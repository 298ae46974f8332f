import { Resolver } from "node:dns";
import { z } from "zod";
import { duration } from "@/lib/base/duration";
import { section } from "./fields";

function isDnsServer(address: string): boolean {
  try {
    new Resolver().setServers([address]);
    return true;
  } catch {
    return false;
  }
}

export const doctorSettings = section({
  every: z.union([z.literal("off"), duration], "must be off, or a duration such as 30m or 1h").prefault("1h"),
  dnsServers: z.array(z.string().refine(isDnsServer, "must be an IP address, with a port if it is not 53")).default([]),
  dkimSelectors: z
    .array(
      z.string().regex(/^[\w-]+(?:\.[a-z\d][\w-]*)*$/i, "must be the part of the record's name before ._domainkey"),
    )
    .default([]),
});
