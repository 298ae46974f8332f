import { z } from "zod";
import { flag, httpUrl, section } from "./fields";

export const oidcSettings = section({
  issuer: httpUrl.transform((url) => url.replace(/\/+$/, "")),
  clientId: z.string().min(1),
  clientSecret: z.string().min(1),
  /** What the sign-in button calls the issuer. */
  label: z.string().min(1).max(40).default("single sign-on"),
  /** For an issuer that vouches for its addresses but sends no `email_verified` claim. */
  trustAddresses: flag.default(false),
  /** No password signs in. */
  only: flag.default(false),
});

export type OidcSettings = z.output<typeof oidcSettings>;
