import { expect, test } from "vitest";
import { routes } from "@/test/support/api";
import { browser, keyWith, signedInAs } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";
import { fullPath } from "./_http/definition";

// Who may call what, written apart from the routes' own `allow`. Admins, as a role or a scope, may call all but cron.
const READERS = ["viewer", "support", "oncall", "key:read"];
const SUPPORT = ["support", "oncall", "key:resolve"];
const OPERATORS = ["oncall", "key:resolve"];
const APP = ["key:send"];
const SIGNED_IN = [...READERS, ...SUPPORT, ...APP];
const ANYONE = [...SIGNED_IN, "nobody", "a wrong key", "cron"];

/** The first match counts. */
const EXPECTED = [
  [/ \/api\/(auth|hooks|health)|openapi\.json/, ANYONE],
  [/ \/api\/cron/, ["cron"]],
  [/ \/(users|api-keys|settings|erasures|sandbox\/inbox|\w+\/export)/, []],
  [/^POST \/api\/resend\/emails(\/batch)?$/, APP],
  [/^GET \/api\/resend/, [...APP, ...READERS]],
  [/^POST \/api\/resend/, [...APP, ...SUPPORT]],
  [/^GET \/me$/, SIGNED_IN],
  [/^POST \/me\/password$/, SIGNED_IN],
  [/^POST \/(messages|messages\/batch|verifications|verifications(\/\{id\})?\/(complete|confirm))$/, APP],
  [/^GET \/(messages|verifications)\/\{id\}$/, [...APP, ...READERS]],
  [/^POST \/(messages|verifications)\/\{id\}\/(close|resend|reject)$/, [...APP, ...SUPPORT]],
  [
    /^POST \/(messages|verifications|people|suppressions)\/\{id\}\/(retry|reopen|mark-sent|take|release|reveal|notes)$/,
    SUPPORT,
  ],
  [/^(POST \/suppressions|DELETE \/suppressions\/\{id\})$/, SUPPORT],
  // Whoever can start these can follow them.
  [/^GET \/(bulk-actions|bulk-lifts|suppression-imports|suppressions\/\{id\})/, [...READERS, ...OPERATORS]],
  [/^GET \/doctor$/, OPERATORS],
  [/^GET |^POST \/(search|templates\/\{name\}\/preview)$/, READERS],
  [/^(POST|DELETE) /, OPERATORS],
];

test("every route admits exactly the roles and scopes that it should", async () => {
  const cronSecret = "a-cron-secret-for-tests-and-nothing-else";
  const world = await worldForTest({ env: { CRON_SECRET: cronSecret } });
  const bearer = (token) => ({
    call: (method, path) => world.call(method, path, undefined, { authorization: `Bearer ${token}` }),
  });
  const callers = { nobody: browser(world), "a wrong key": bearer("slk_wrong"), cron: bearer(cronSecret) };
  for (const role of ["viewer", "support", "oncall", "admin"]) callers[role] = await signedInAs(world, role);
  for (const scope of ["send", "read", "resolve", "admin"]) callers[`key:${scope}`] = await keyWith(world, scope);

  const isSignOut = ({ path }) => Number(path.endsWith("sign-out"));
  for (const route of routes.toSorted((a, b) => isSignOut(a) - isSignOut(b))) {
    const name = `${route.method} ${route.path}`;
    // No such record exists, so an admitted call changes nothing.
    const path = fullPath(route).replace(/\{\w+\}/, "00000000-0000-7000-8000-000000000000");
    const admitted = [];
    for (const [who, { call }] of Object.entries(callers)) {
      const { status, body } = await call(route.method, path);
      expect(status, `${name} as ${who}`).toBeLessThan(500);
      if (!/^(Sign in, or|Send CRON_SECRET|Your role|This key's scopes)/.test(body.detail ?? body.message))
        admitted.push(who);
      else expect(status, `${name} as ${who}`).toBeOneOf([401, 403]);
    }
    const [, expected] = EXPECTED.find(([pattern]) => pattern.test(name));
    const admins = name.includes("/api/cron") ? [] : ["admin", "key:admin"];
    expect(new Set(admitted), name).toEqual(new Set([...expected, ...admins]));
  }
});

test("an admin can neither change the address that an account is verifying nor mark it verified", async () => {
  const world = await worldForTest();
  const { call } = await signedInAs(world, "admin");
  const { id, accountId } = await world.verify("ann@example.com", { link: "https://app.example.com/verify/1" });
  expect((await call("POST", "/verifications", { accountId, email: "admin@team.example" })).status).toBe(403);
  expect((await call("POST", `/verifications/${id}/complete`)).status).toBe(403);
  expect((await world.get("/verifications")).body.items).toMatchObject([{ id, status: "pending" }]);
});

test("nothing that a viewer can read holds a recipient's address, even where the app put one in a key", async () => {
  const world = await worldForTest({ fakes: { main: { echo: true } } });
  const { call } = await signedInAs(world, "viewer");
  const to = "invalid+private@example.com";
  const message = await world.send(to, { accountId: to, reference: to }, `shipped:${to}`);
  await world.send(to, {}, `again:${to}`);
  const verification = await world.verify("malformed+private@example.com", { accountId: to });
  await world.drain();
  world.clock.advance(60_000);
  await world.reconcile();
  const [suppression] = (await world.get("/suppressions")).body.items;
  const [{ personId }] = (await world.get("/stuck-verifications?stage=rejected")).body.items;
  await world.post(`/people/${personId}/notes`, { note: `Wrote from ${to}` });

  const ids = { messages: message.id, verifications: verification.id, suppressions: suppression.id, people: personId };
  const queries = { "/duplicates": "?kind=suspected", "/stuck-verifications": "?stage=rejected" };
  const answers = [await call("POST", "/search", { text: to })];
  for (const route of routes.filter(({ method }) => method === "GET")) {
    const path = fullPath(route).replace("{id}", ids[route.path.split("/")[1]]);
    answers.push(await call("GET", path + (queries[route.path] ?? "")));
  }
  const text = JSON.stringify(answers.map(({ body }) => body));
  expect(text).toContain("***@example.com");
  expect(text).not.toContain("private@");
});
