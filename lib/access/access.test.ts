import { describe, expect, test } from "vitest";
import { DAY, MINUTE } from "@/lib/base/clock";
import { welcomeText } from "@/lib/runtime/welcome";
import { auditTrail, browser, keyWith, PASSWORD, signedInAs, tokenOf } from "@/test/support/people";
import { API_KEY, BASE_URL, worldForTest } from "@/test/support/world";
import { nextPath } from "./origins";
import { ensureFirstAdmin, firstAdminLink } from "./setup";

const ADMIN = { SENDLEDGER_ADMIN_EMAIL: "root@team.example", SENDLEDGER_ADMIN_PASSWORD: PASSWORD };

describe("the first admin", () => {
  test("comes from the environment once, however many processes start together", async () => {
    const world = await worldForTest({ env: ADMIN });
    const processes = await Promise.all([world.openProcess(), world.openProcess(), world.openProcess()]);
    await Promise.all(processes.map(({ ctx }) => ensureFirstAdmin(ctx)));
    expect(await auditTrail(world)).toEqual(["Sendledger: user.add"]);
    const session = browser(world);
    expect((await session.signIn(" Root@Team.example ")).status).toBe(200);
    expect((await session.call("GET", "/me")).body).toMatchObject({ name: "Admin", role: "admin" });
  });

  test("can be made by only one of several links, even at the same moment", async () => {
    const world = await worldForTest();
    const links = [await firstAdminLink(world.ctx), await firstAdminLink(world.ctx)];
    const answers = await Promise.all(
      links.map((link, index) =>
        browser(world).call("POST", "/api/auth/setup", {
          token: tokenOf(link),
          name: "First",
          email: `first${index}@team.example`,
          password: PASSWORD,
        }),
      ),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 410]);
    expect((await world.get("/users")).body.items).toHaveLength(1);
    expect(await firstAdminLink(world.ctx)).toBeNull();
  });

  test("is the only way in: better-auth's sign-up is not served", async () => {
    const world = await worldForTest();
    const { status } = await browser(world).call("POST", "/api/auth/sign-up/email", {
      name: "New",
      email: "new@team.example",
      password: PASSWORD,
    });
    expect(status).toBe(404);
  });
});

describe("signing in", () => {
  test("stops after ten wrong passwords, sent together or not, until the window ends", async () => {
    const world = await worldForTest({ env: ADMIN });
    await ensureFirstAdmin(world.ctx);
    const guesses = await Promise.all(
      Array.from({ length: 14 }, () => browser(world).signIn("root@team.example", "wrong password")),
    );
    expect(guesses.filter(({ status }) => status === 401)).toHaveLength(10);
    const refused = await browser(world).signIn("root@team.example");
    expect([refused.status, refused.body.code, refused.headers.get("retry-after")]).toEqual([
      429,
      "too_many_attempts",
      "900",
    ]);
    world.clock.advance(15 * MINUTE);
    expect((await browser(world).signIn("root@team.example")).status).toBe(200);
  });

  test("answers alike for an unknown address and a wrong password", async () => {
    const world = await worldForTest({ env: ADMIN });
    const wrong = await browser(world).signIn("root@team.example", "wrong password");
    for (const email of ["nobody@team.example", "not an address"])
      expect((await browser(world).signIn(email)).body).toEqual(wrong.body);
  });

  test("gives a cookie that scripts cannot read and that signing out makes worthless", async () => {
    const world = await worldForTest({ env: { ...ADMIN, SENDLEDGER_URL: "https://ledger.test" } });
    const session = browser(world);
    const own = { "sec-fetch-site": "same-origin" };
    const { headers } = await session.call(
      "POST",
      "/api/auth/sign-in/email",
      { email: "root@team.example", password: PASSWORD },
      own,
    );
    expect(headers.get("set-cookie")).toMatch(/HttpOnly; Secure; SameSite=Lax/);
    const cookie = headers.get("set-cookie").split(";")[0];
    expect((await browser(world).call("GET", "/me", undefined, { cookie })).status).toBe(200);
    await session.call("POST", "/api/auth/sign-out", undefined, own);
    expect((await browser(world).call("GET", "/me", undefined, { cookie })).status).toBe(401);
  });

  test("a change asked for by another site is refused, with or without a session", async () => {
    const world = await worldForTest();
    const { call } = await signedInAs(world, "admin");
    const entry = { address: "ann@example.com" };
    const foreign = [
      { origin: "https://other.example" },
      { origin: "null" },
      { "sec-fetch-site": "cross-site" },
      { "sec-fetch-site": "same-site" },
    ];
    for (const headers of foreign) {
      expect((await call("POST", "/suppressions", entry, headers)).status).toBe(403);
      expect(
        (
          await browser(world).call(
            "POST",
            "/api/auth/sign-in/email",
            { email: "admin@team.example", password: PASSWORD },
            headers,
          )
        ).status,
      ).toBe(403);
    }
    expect((await world.get("/suppressions")).body.items).toEqual([]);
    expect(
      (await call("POST", "/suppressions", entry, { origin: "http://localhost:3000", host: "localhost:3000" })).status,
    ).toBe(201);
  });

  test.each([
    ["/messages?state=needs_review", "/messages?state=needs_review"],
    ["https://other.example/a", "/"],
    ["//other.example", "/"],
    ["/\\other.example", "/"],
    ["/.//other.example", "/"],
    ["javascript:alert(1)", "/"],
  ])("the page to return to stays on the dashboard: %s", (asked, path) => expect(nextPath(asked)).toBe(path));
});

describe("users", () => {
  test("a new role and a removal hold at once, and each is audited", async () => {
    const world = await worldForTest();
    const admin = await signedInAs(world, "admin");
    const { call, user } = await signedInAs(world, "oncall");
    await admin.call("PATCH", `/users/${user.id}`, { role: "viewer" });
    expect((await call("GET", "/me")).body).toEqual({ name: "The oncall", role: "viewer", permissions: ["read"] });
    await admin.call("DELETE", `/users/${user.id}`);
    expect((await call("GET", "/me")).status).toBe(401);
    expect((await auditTrail(world)).slice(-4)).toEqual([
      "The oncall: user.set_password",
      "The oncall: user.sign_in",
      "The admin: user.set_role",
      "The admin: user.remove",
    ]);
  });

  test("the last admin stays, even when two step down together", async () => {
    const world = await worldForTest();
    const add = async (email) => (await world.post("/users", { name: "An admin", email, role: "admin" })).body.id;
    const [first, second] = [await add("one@team.example"), await add("two@team.example")];
    const answers = await Promise.all([
      world.call("DELETE", `/users/${first}`),
      world.call("PATCH", `/users/${second}`, { role: "viewer" }),
    ]);
    expect(answers.filter(({ status }) => status === 409)).toHaveLength(1);
    expect((await world.get("/users")).body.items.filter(({ role }) => role === "admin")).toHaveLength(1);
  });

  test("a setup link works once, expires, and ends the old password's sessions", async () => {
    const world = await worldForTest();
    const { call, user } = await signedInAs(world, "support");
    const link = async () => tokenOf((await world.post(`/users/${user.id}/setup-link`)).body.setupUrl);
    const use = async (token) =>
      (await browser(world).call("POST", "/api/auth/setup", { token, password: "another password" })).status;
    const stale = await link();
    world.clock.advance(3 * DAY);
    expect(await use(stale)).toBe(410);
    const token = await link();
    expect([await use(token), await use(token)]).toEqual([200, 410]);
    expect((await call("GET", "/me")).status).toBe(401);
    expect((await browser(world).signIn(user.email)).status).toBe(401);
  });

  test("an address is no name, and belongs to one user", async () => {
    const world = await worldForTest();
    const add = async (name, email) => (await world.post("/users", { name, email, role: "viewer" })).body;
    expect(await add("ann@team.example", "ann@team.example")).toMatchObject({ status: 422, field: "name" });
    await add("Ann", "ann@team.example");
    expect(await add("Ann", "ANN@team.example")).toMatchObject({ status: 422, field: "email" });
  });

  test("the database holds no address, password, link or key", async () => {
    const world = await worldForTest();
    const { user } = await signedInAs(world, "support");
    const { key } = await keyWith(world, "send");
    const { setupUrl } = (await world.post(`/users/${user.id}/setup-link`)).body;
    const tables = ["users", "sessions", "credentials", "setup_links", "api_keys", "audit"];
    const dump = JSON.stringify(await Promise.all(tables.map((table) => world.rows(`select t::text from ${table} t`))));
    expect(dump).toContain("The support");
    for (const secret of [user.email, PASSWORD, tokenOf(setupUrl), key]) expect(dump).not.toContain(secret);
  });
});

describe("API keys", () => {
  test("a key has the permissions of all its scopes until it is revoked", async () => {
    const world = await worldForTest();
    const { id, call } = await keyWith(world, "read", "resolve");
    expect((await call("GET", "/me")).body).toMatchObject({ role: null, permissions: ["read", "support", "operate"] });
    expect((await world.get("/api-keys")).body.items).toMatchObject([{ id, usedAt: "2026-01-15T12:00:00.000Z" }]);
    await world.call("DELETE", `/api-keys/${id}`);
    expect((await call("GET", "/me")).status).toBe(401);
    expect(await auditTrail(world)).toEqual(["SENDLEDGER_API_KEY: key.create", "SENDLEDGER_API_KEY: key.revoke"]);
  });

  test("a trial prints a request that works, with a key that dies when mail becomes real", async () => {
    const world = await worldForTest({
      embedded: true,
      fakes: { main: { type: "sandbox" } },
      env: { SENDLEDGER_API_KEY: "" },
    });
    const text = await welcomeText(world.ctx);
    const [, url, authorization, body] = /curl (\S+) -H "Authorization: ([^"]+)".* -d '(.*)'/.exec(text);
    const send = async () =>
      (await world.fetch(new Request(url, { method: "POST", headers: { authorization }, body }))).status;
    expect(text).toContain(`${BASE_URL}/setup?token=`);
    expect(await send()).toBe(202);
    expect(await welcomeText(world.ctx)).toContain(authorization);

    world.ctx.settings.providers.main.type = "infrai";
    expect(await send()).toBe(401);
    expect(await welcomeText(world.ctx)).not.toContain("slk_");
  });

  test("the key in the environment is named at the start, never printed", async () => {
    const text = await welcomeText((await worldForTest({ env: ADMIN })).ctx);
    expect(text).toContain("Bearer $SENDLEDGER_API_KEY");
    expect(text).not.toMatch(new RegExp(`${API_KEY}|/setup`));
  });
});

test("a public host of its own serves hooks and nothing else of the API", async () => {
  const world = await worldForTest({ env: { SENDLEDGER_PUBLIC_URL: "https://mail.example.com" } });
  for (const headers of [
    { host: "mail.example.com" },
    { host: "MAIL.example.com.:8443" },
    { host: "ledger.test", "x-forwarded-host": "mail.example.com" },
  ]) {
    for (const path of ["/messages", "/openapi.json", "/api/hooks/../v1/messages"])
      expect((await world.call("GET", path, undefined, headers)).status).toBe(404);
    expect((await world.post("/api/hooks/main", "{}", headers)).body).toEqual(
      (await world.post("/api/hooks/main", "{}")).body,
    );
  }
  expect((await world.call("GET", "/messages", undefined, { host: "ledger.test" })).status).toBe(200);
});
