import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { expect, onTestFinished, test } from "vitest";
import { auditTrail, browser, PASSWORD, signedInAs, tokenOf } from "@/test/support/people";
import { BASE_URL, worldForTest } from "@/test/support/world";
import { firstAdminLink } from "./setup";

const CLIENT = { clientId: "sendledger", clientSecret: "a-client-secret" };
const signingKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

/** A real issuer. An account's id is its address, and it vouches for all but those that start with "unverified". */
async function startIssuer(likeOkta = false) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: CLIENT.clientId,
        client_secret: CLIENT.clientSecret,
        redirect_uris: [`${BASE_URL}/api/auth/callback/oidc`],
      },
    ],
    jwks: { keys: [signingKey] },
    cookies: { keys: ["a-cookie-key"] },
    ttl: Object.fromEntries(["Interaction", "Session", "Grant", "AccessToken", "IdToken"].map((kind) => [kind, 600])),
    // Okta's ID token has the address, and only its userinfo says whether that is verified.
    conformIdTokenClaims: !likeOkta,
    claims: { email: ["email", "email_verified"] },
    findAccount: (_, id) => ({
      accountId: id,
      claims: (use) => ({
        sub: Buffer.from(id).toString("hex"),
        email: id,
        email_verified: use === "userinfo" ? !id.startsWith("unverified") : undefined,
      }),
    }),
  });
  server.on("request", provider.callback());
  return { issuer, server };
}

/** Fills in the issuer's sign-in and consent forms, and gives the address that it sends the browser back to. */
async function passIssuer(start, login) {
  const cookies = new Map();
  const forms = [{ prompt: "login", login, password: "any" }, { prompt: "consent" }];
  let url = new URL(start);
  while (url.origin !== BASE_URL) {
    const form = url.pathname.startsWith("/interaction/") && {
      method: "POST",
      body: new URLSearchParams(forms.shift()),
    };
    const response = await fetch(url, {
      ...form,
      redirect: "manual",
      headers: { cookie: [...cookies.values()].join("; ") },
    });
    if (response.status !== 303) throw new Error(`The issuer answered ${response.status}.`);
    for (const line of response.headers.getSetCookie()) cookies.set(line.split("=")[0], line.split(";")[0]);
    url = new URL(response.headers.get("location"), url);
  }
  return url.pathname + url.search;
}

async function worldWithIssuer({ likeOkta = false, ...oidc } = {}) {
  const { issuer, server } = await startIssuer(likeOkta);
  const world = await worldForTest({ settings: { oidc: { issuer, ...CLIENT, ...oidc } } });
  for (const email of ["ann@team.example", "unverified@team.example"])
    await world.post("/users", { name: "Invited", email, role: "support" });
  const signIn = async (login, returning?) => {
    const session = browser(world);
    const { body } = await session.call("POST", "/api/auth/sign-in/oidc", { next: "/audit?action=user." });
    const { headers } = await (returning ?? session).call("GET", await passIssuer(body.url, login));
    return { location: headers.get("location"), me: (await (returning ?? session).call("GET", "/me")).body };
  };
  return { world, signIn, server };
}

test("a user whom an admin added signs in through the issuer, and returns to their page", async () => {
  const { world, signIn } = await worldWithIssuer();
  for (let times = 0; times < 2; times++) {
    expect(await signIn("Ann@Team.example")).toMatchObject({
      location: `${BASE_URL}/audit?action=user.`,
      me: { name: "Invited", role: "support" },
    });
  }
  expect(await auditTrail(world, "user.sign_in")).toHaveLength(2);
  expect(await world.rows("select access_token, id_token from credentials")).toEqual([
    { access_token: null, id_token: null },
  ]);
});

test("the issuer cannot sign anybody up, nor claim a user by an address that it has not verified", async () => {
  const { world, signIn } = await worldWithIssuer();
  expect(await signIn("stranger@team.example")).toMatchObject({
    location: `${BASE_URL}/sign-in?error=signup_disabled`,
    me: { status: 401 },
  });
  expect(await signIn("unverified@team.example")).toMatchObject({
    location: `${BASE_URL}/sign-in?error=account_not_linked`,
    me: { status: 401 },
  });
  expect((await world.get("/users")).body.items).toHaveLength(2);
  const failures = (await world.get("/audit?action=user.sign_in_failed")).body.items;
  expect(failures).toMatchObject([{ detail: { with: "single sign-on" } }]);
});

test("an invitation by an admin who was removed signs nobody in, until another admin renews it", async () => {
  const { world, signIn } = await worldWithIssuer();
  const [leaving] = [await signedInAs(world, "admin"), await signedInAs(world, "admin", "other@team.example")];
  const invite = async (email) =>
    (await leaving.call("POST", "/users", { name: "Invited", email, role: "admin" })).body;
  const [late] = [await invite("late@team.example"), await invite("early@team.example")];
  await signIn("early@team.example");
  await world.call("DELETE", `/users/${leaving.user.id}`);
  expect((await signIn("early@team.example")).me).toMatchObject({ role: "admin" });
  expect((await signIn("late@team.example")).me).toMatchObject({ status: 401 });
  await world.post(`/users/${late.id}/setup-link`);
  expect((await signIn("late@team.example")).me).toMatchObject({ role: "admin" });
});

test("trustAddresses takes an issuer's word without the claim", async () => {
  const { signIn } = await worldWithIssuer({ trustAddresses: true });
  expect((await signIn("unverified@team.example")).me.role).toBe("support");
});

test("the issuer's answer works only in the browser that asked", async () => {
  const { world, signIn } = await worldWithIssuer();
  expect(await signIn("ann@team.example", browser(world))).toMatchObject({
    location: expect.stringContaining("/sign-in?error="),
    me: { status: 401 },
  });
});

test("an issuer that is down is named as the cause, and works again once it is back", async () => {
  const { world, signIn, server } = await worldWithIssuer();
  const [serve] = server.listeners("request");
  server.removeAllListeners("request").on("request", (_, response) => response.writeHead(503).end());
  expect((await browser(world).call("POST", "/api/auth/sign-in/oidc", {})).body.code).toBe("upstream_failed");
  server.removeAllListeners("request").on("request", serve);
  expect((await signIn("ann@team.example")).me.role).toBe("support");
});

test("an issuer that says only at its userinfo endpoint whether an address is verified is asked there", async () => {
  const { signIn } = await worldWithIssuer({ likeOkta: true });
  expect((await signIn("ann@team.example")).me.role).toBe("support");
  expect((await signIn("unverified@team.example")).me.status).toBe(401);
});

test("an issuer that hangs holds up no password and no session, and works again once it is back", async () => {
  const { world, signIn, server } = await worldWithIssuer();
  const [serve] = server.listeners("request");
  server.removeAllListeners("request");
  let answered = false;
  const leaving = browser(world)
    .call("POST", "/api/auth/sign-in/oidc", {})
    .finally(() => {
      answered = true;
    });
  const admin = await signedInAs(world, "admin");
  expect([(await admin.call("GET", "/me")).body.role, answered]).toEqual(["admin", false]);
  expect((await leaving).body.code).toBe("upstream_failed");
  server.on("request", serve);
  expect((await signIn("ann@team.example")).me.role).toBe("support");
});

test("with oidc.only no password signs in or is set, and the first admin's link only names them", async () => {
  const { issuer } = await startIssuer();
  const world = await worldForTest({ settings: { oidc: { issuer, ...CLIENT, only: true } } });
  const session = browser(world);
  const setUp = async (url, more) =>
    (await session.call("POST", "/api/auth/setup", { token: tokenOf(url), ...more })).body;
  expect(await setUp(await firstAdminLink(world.ctx), { name: "Ann", email: "ann@team.example" })).toEqual({
    signedIn: false,
  });
  const { setupUrl } = (await world.post("/users", { name: "Bo", email: "bo@team.example", role: "viewer" })).body;
  expect((await setUp(setupUrl, { password: PASSWORD })).code).toBe("forbidden");
  expect((await session.signIn("ann@team.example")).body.detail).toMatch(/^Passwords are turned off/);

  const { url } = (await session.call("POST", "/api/auth/sign-in/oidc", {})).body;
  await session.call("GET", await passIssuer(url, "ann@team.example"));
  expect((await session.call("GET", "/me")).body.role).toBe("admin");
});
