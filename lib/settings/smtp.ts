import { z } from "zod";
import { parseAddress } from "@/lib/base/address";
import { duration } from "@/lib/base/duration";
import { count, flag, httpUrl, section } from "./fields";

const APART = "Percent-encode # as %23, / as %2F and ? as %3F, or give host, port, user and password in place of url";
/** The parameters of nodemailer's URLs that are read here too. */
const READ_FROM_QUERY = ["name", "tls.servername"];
const INSTEAD_OF_QUERY = "Use the keys tls, ca, servername and helloName.";

/** A `#`, `/` or `?` in the password ends the URL's host early, and what is left may still pass for a URL. */
const isCutShort = (url: string): boolean => /^[^/]*\/\/[^/?#]*(?:[/#][^?]*@|\?[^=]*@)/.test(url);

function isDecodable(url: string): boolean {
  try {
    return Boolean(decodeURIComponent(url));
  } catch {
    return false;
  }
}

const smtpUrl = z
  .string()
  .refine((url) => !isCutShort(url), { error: `has a password with #, / or ? in it. ${APART}`, abort: true })
  .pipe(
    z.url({
      protocol: /^smtps?$/,
      hostname: /./,
      error: `must be an address such as smtp://user:password@host:587. ${APART}`,
    }),
  )
  .refine(isDecodable, "has a % that starts no escape. Write it as %25");

const word = z.string().min(1, "must not be empty");
// YAML reads `password: 0123` as the number 123, and the digits that were written are lost.
const secret = z.string("must be text. Put it in quotes").min(1, "must not be empty");
const hostName = z
  .string()
  .trim()
  .regex(/^[\w.-]+$|^\[?[\da-f:.]+\]?$/i, "must be a host's name alone, such as mail.example.com");

const oauth2 = section({
  tokenUrl: httpUrl,
  clientId: word,
  clientSecret: secret.optional(),
  scope: word.optional(),
  refreshToken: secret.optional(),
}).refine(({ clientSecret, refreshToken }) => clientSecret ?? refreshToken, {
  path: ["clientSecret"],
  error: "is required, unless there is a refreshToken",
});
export type OAuth2Settings = z.output<typeof oauth2>;

export const smtpFields = {
  url: smtpUrl.optional(),
  host: hostName.optional(),
  port: count.pipe(z.number().max(65_535, "must be a port, 65535 at most")).optional(),
  user: secret.optional(),
  password: secret.optional(),
  oauth2: oauth2.optional(),
  tls: z.enum(["starttls", "implicit", "none"]).optional(),
  requireTls: flag.optional(),
  ca: z.string().includes("BEGIN CERTIFICATE", "must be a certificate in PEM form").optional(),
  servername: hostName.optional(),
  helloName: hostName.optional(),
  returnPath: z
    .string()
    .refine(parseAddress, "must be an address alone, such as bounces@example.com")
    .overwrite((text) => parseAddress(text)?.address ?? text)
    .optional(),
  webhookSecret: secret
    .trim()
    .regex(/^[!-~]{16,}$/, "must be one word of 16 or more visible ASCII characters")
    .optional(),
  finalReplyTimeout: duration.prefault("2m"),
};
type Written = z.output<z.ZodObject<typeof smtpFields>>;

export interface Relay extends Pick<Written, "user" | "password" | "oauth2" | "ca" | "servername" | "helloName"> {
  host: string;
  port: number;
  /** `optional` takes STARTTLS where it is offered. */
  tls: NonNullable<Written["tls"]> | "optional";
}

const isLoopback = (host: string): boolean => host === "localhost" || host === "::1" || /^127(\.\d+){3}$/.test(host);

/** One description of a relay, whether it was written as a URL or key by key. */
export function relayOf(written: Written): Relay {
  const url = written.url ? new URL(written.url) : undefined;
  const host = (url?.hostname ?? written.host ?? "").replace(/^\[|\]$/g, "");
  const user = written.user ?? (decodeURIComponent(url?.username ?? "") || undefined);
  const implicit = url ? url.protocol === "smtps:" : written.port === 465;
  // A password never crosses a network in the clear unless the settings say so.
  const insists = written.requireTls ?? (user !== undefined && !isLoopback(host));
  const tls = written.tls ?? (implicit ? "implicit" : insists ? "starttls" : "optional");
  return {
    host,
    port: Number(url?.port) || written.port || (tls === "implicit" ? 465 : 587),
    tls,
    user,
    password: written.password ?? (decodeURIComponent(url?.password ?? "") || undefined),
    oauth2: written.oauth2,
    ca: written.ca,
    servername: written.servername ?? url?.searchParams.get("tls.servername") ?? undefined,
    helloName: written.helloName ?? url?.searchParams.get("name") ?? undefined,
  };
}

export function checkRelay(written: Written, context: z.RefinementCtx): void {
  const fault = (key: keyof Written, message: string): void =>
    context.addIssue({ code: "custom", path: [key], message });
  const { url, host, port, tls, requireTls } = written;
  if (context.issues.length > 0) return;
  if (!url && !host) fault("host", "is required, or else url");
  if (url && (host ?? port)) fault(host ? "host" : "port", "and url do not go together. Give one of them");
  if (url?.startsWith("smtps:") && tls && tls !== "implicit")
    fault("tls", `is ${tls}, but smtps:// starts with TLS. Write smtp://`);
  if (tls && requireTls !== undefined && requireTls === (tls === "none"))
    fault("requireTls", "contradicts tls. Remove it");
  const { user, password, oauth2 } = relayOf(written);
  if (password && oauth2) fault("oauth2", "takes the place of a password. Remove one of them");
  if (!user && (written.password ?? oauth2)) fault("user", `is required with ${oauth2 ? "oauth2" : "password"}`);
  if (written.user && !password && !oauth2) fault("password", "is required with user, or else oauth2");
}

/** 0.1.0 started with any query, so one that has no effect is a warning and not an error. */
export function queryWarning({ url }: Written): string | null {
  const unread = [...(url ? new URL(url).searchParams.keys() : [])].filter((key) => !READ_FROM_QUERY.includes(key));
  return unread.length > 0 ? `url has a query that is not read: ${unread.join(", ")}. ${INSTEAD_OF_QUERY}` : null;
}
