import { z } from "zod";
import { duration } from "@/lib/base/duration";
import { count, httpUrl, section } from "./fields";

const cap = (max: number) => section({ max: count.default(max), per: duration.prefault("1h") }).prefault({});

const links = {
  linkLifetime: duration,
  linkUrl: z
    .string()
    .includes("{token}", "must hold {token}, where the token goes")
    .refine((url) => URL.canParse(url), "must be a full address, such as https://app.example.com/verify?token={token}"),
  redirectOrigins: z.array(httpUrl.transform((url) => new URL(url).origin)),
  resendCooldown: duration.or(z.literal("0s").transform(() => 0)),
};

export const verificationSettings = section({
  linkLifetime: links.linkLifetime.prefault("24h"),
  linkUrl: links.linkUrl.optional(),
  redirectOrigins: links.redirectOrigins.default([]),
  resendCooldown: links.resendCooldown.prefault("60s"),
  perMailbox: cap(5),
  overall: cap(10_000),
});

/** The caps protect mailboxes and providers, which all apps share. */
export const appVerificationSettings = section(links).partial();
