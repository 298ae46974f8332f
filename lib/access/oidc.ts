import { genericOAuth } from "better-auth/plugins/generic-oauth";
import { z } from "zod";
import { SECOND } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import type { Vault } from "@/lib/base/vault";
import type { Context } from "@/lib/ledger/context";
import type { OidcSettings } from "@/lib/settings/oidc";
import { type Auth, createAuth, OIDC_PROVIDER } from "./auth";
import { recordRefusedSignOn } from "./failed-sign-ins";
import { loginOf } from "./login";
import { ensureFirstAdmin } from "./setup";

const ISSUER_TIMEOUT_MS = 10 * SECOND;

const claimsShape = z.object({
  sub: z.string(),
  email: z.string().optional(),
  // Cognito, for one, sends it as text.
  email_verified: z.union([z.boolean(), z.stringbool()]).optional(),
});
type Claims = z.output<typeof claimsShape>;

const discoveryUrl = ({ issuer }: OidcSettings): string => `${issuer}/.well-known/openid-configuration`;

async function getJson(url: string, headers?: Record<string, string>): Promise<unknown> {
  return (await fetch(url, { headers, signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS) })).json();
}

async function readUserInfo(oidc: OidcSettings, accessToken: string | undefined): Promise<Claims> {
  const { userinfo_endpoint } = z.object({ userinfo_endpoint: z.url() }).parse(await getJson(discoveryUrl(oidc)));
  return claimsShape.parse(await getJson(userinfo_endpoint, { authorization: `Bearer ${accessToken}` }));
}

/**
 * Okta puts the address in the ID token and `email_verified` only in userinfo. better-auth has verified the token
 * before it asks, and then checks that what is given here has the token's subject.
 */
async function readClaims(
  ctx: Context,
  oidc: OidcSettings,
  tokens: { idToken?: string; accessToken?: string },
): Promise<Claims | undefined> {
  const payload = tokens.idToken?.split(".")[1];
  const inToken = payload
    ? claimsShape.safeParse(JSON.parse(Buffer.from(payload, "base64url").toString())).data
    : undefined;
  if (inToken?.email && (inToken.email_verified !== undefined || oidc.trustAddresses)) return inToken;
  try {
    const info = await readUserInfo(oidc, tokens.accessToken);
    return { ...info, email: info.email ?? inToken?.email };
  } catch (error) {
    ctx.log.warn({ error }, "sign-in: the issuer's userinfo could not be read");
    return inToken;
  }
}

function oidcPlugin(ctx: Context, oidc: OidcSettings) {
  return genericOAuth({
    config: [
      {
        providerId: OIDC_PROVIDER,
        discoveryUrl: discoveryUrl(oidc),
        clientId: oidc.clientId,
        clientSecret: oidc.clientSecret,
        // The one method that the standard obliges every issuer to support.
        authentication: "basic",
        scopes: ["openid", "email"],
        requireIdTokenVerification: true,
        disableSignUp: true,
        disableProviderLogout: true,
        getUserInfo: async (tokens) => {
          const claims = await readClaims(ctx, oidc, tokens);
          if (!claims) return null;
          const { sub, email, email_verified = false } = claims;
          return {
            id: sub,
            sub,
            email: email && loginOf(ctx, email),
            emailVerified: oidc.trustAddresses || email_verified,
          };
        },
      },
    ],
  });
}

const instances = new WeakMap<Vault, Auth>();

/**
 * Single sign-on has a better-auth of its own, because one answers nothing until it has read the issuer's discovery
 * document, for which it sets no time limit. Gives null if the issuer takes too long, and starts afresh next time.
 */
function throughIssuer(ctx: Context, call: (auth: Auth) => Promise<Response>): Promise<Response | null> {
  const { oidc, source } = ctx.settings;
  if (!oidc) throw new Problem("not_found", `Single sign-on is off. Add an oidc section to ${source}.`);
  const auth = instances.get(ctx.vault) ?? createAuth(ctx, [oidcPlugin(ctx, oidc)]);
  instances.set(ctx.vault, auth);
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      instances.delete(ctx.vault);
      resolve(null);
    }, ISSUER_TIMEOUT_MS);
    call(auth)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/** Where to send the browser, and the cookies that tie its return to this request. */
export async function startOidc(ctx: Context, next: string): Promise<{ url: string; cookies: string[] }> {
  const body = { provider: OIDC_PROVIDER, callbackURL: `${ctx.settings.environment.url}${next}` };
  const response = await throughIssuer(ctx, ({ api }) => api.signInSocial({ body, asResponse: true }));
  if (!response?.ok) {
    const otherWay = ctx.settings.oidc?.only ? "" : ", or use a password";
    throw new Problem("upstream_failed", `The single sign-on service did not answer. Try again${otherWay}.`);
  }
  const { url } = z.object({ url: z.string() }).parse(await response.json());
  return { url, cookies: response.headers.getSetCookie() };
}

/** Answers with a redirect: to the page that was asked for, or to the sign-in page with an `error`. */
export async function finishOidc(ctx: Context, request: Request): Promise<Response> {
  await ensureFirstAdmin(ctx);
  const response = await throughIssuer(ctx, ({ handler }) => handler(request));
  if (response?.headers.get("location")?.startsWith(`${ctx.settings.environment.url}/sign-in?error=`))
    await recordRefusedSignOn(ctx);
  return response ?? Response.redirect(`${ctx.settings.environment.url}/sign-in?error=issuer_timeout`);
}
