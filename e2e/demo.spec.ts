import { choose, expect, signIn, test } from "./support/test";

test("the demo opens on a day of history, whatever the environment names, and stages an incident", {
  tag: "@slow",
}, async ({ page, launch }) => {
  // It lives through a day before it listens.
  test.slow();
  const demo = await launch({
    command: "demo",
    env: { DATABASE_URL: "not even an address", INFRAI_API_KEY: "unused" },
  });
  const [, email, password] = /Sign in as (\S+) with the password (\S+)/.exec(demo.output());
  await signIn(page, demo, "/", { email, password });
  await expect(page.getByRole("region", { name: "Share needing review" })).toContainText(/of \d+ emails/);

  const read = async (route, data?) =>
    (
      await page.request.fetch(`${demo.url}/api/v1${route}`, {
        method: data ? "POST" : "GET",
        headers: { origin: demo.url },
        data,
      })
    ).json();
  expect((await read("/providers")).items.map(({ type }) => type)).toEqual(["sandbox", "sandbox"]);
  const { points } = await read("/charts/traffic?window=2d");
  expect(points.filter(({ values }) => values.messages > 0).length).toBeGreaterThanOrEqual(23);
  const { terminalFailuresByStatusClass: failures, duplicateKeys, reviewShare } = await read("/signals?window=25h");
  const { possible, ...repeats } = duplicateKeys;
  for (const count of [failures["4xx"], failures.bounce, reviewShare.needsReview, ...Object.values(repeats)])
    expect(count).toBeGreaterThan(0);
  // Lost replies are among the day's incidents, and they must have caused no second mail.
  expect(possible).toBe(0);
  expect((await read("/search", { text: "invalid@mail.example" })).people).toMatchObject([
    { match: "similar_address" },
  ]);

  const headline = page.getByText(/^Mail for \d+ people has been waiting .+ primary refuses our key/);
  await choose(page, "Start an incident", "A revoked key");
  await expect(headline).toBeVisible();
  await page.getByRole("button", { name: "End the revoked key" }).click();
  await expect(headline).toHaveCount(0);
});
