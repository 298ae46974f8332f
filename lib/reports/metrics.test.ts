import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { watchedWorld } from "@/test/support/alerts";
import { samplesIn } from "@/test/support/metrics";

const RULE_FILE = "deploy/prometheus/rules.yml";

function promtool(args, input = "") {
  const { status, stdout, stderr, error } = spawnSync("promtool", args, { input, encoding: "utf8" });
  expect(status, error?.message ?? stdout + stderr).toBe(0);
}

async function scrape(world) {
  const { body } = await world.get("/api/metrics");
  return { text: body, values: samplesIn(body) };
}

test("the numbers are the ledger's, in a form that promtool accepts, and traffic adds no series", async () => {
  const world = await watchedWorld({ settings: { providers: { main: { ratePerSecond: 100 } } } });
  const idle = await scrape(world);
  await world.sendMany(3);
  await world.send("malformed@example.com", { accountId: "account-7" });
  await world.verify("outage@example.com");
  await world.live(3 * MINUTE);

  const { text, values } = await scrape(world);
  expect(values).toMatchObject({
    'messages_total{stream="shipment"}': 4,
    'messages_total{stream="sign-in"}': 0,
    'attempts_total{stream="verification",provider="main",outcome="unavailable"}': 5,
    'time_to_accept_seconds_bucket{stream="shipment",le="10"}': 3,
    pending_verifications: 1,
    pending_verification_oldest_seconds: 180,
    recent_messages: 5,
    recent_messages_in_review: 2,
    'recent_terminal_failures{status_class="5xx"}': 1,
    'recent_attempts{provider="main",outcome="accepted"}': 3,
    'recent_attempts{provider="main",outcome="unavailable"}': 5,
    'review_messages{reason="invalid_request"}': 1,
    'open_messages{state="needs_review"}': 2,
    'provider_rate_limit{provider="main"}': 98,
    'alerts_firing{rule="pending_verification_age"}': 1,
    'alert_rule_info{rule="pending_verification_age",severity="critical"}': 1,
    'alert_rule_info{rule="review_share",severity="warning"}': 1,
    'pass_age_seconds{loop="dispatch"}': 0,
  });
  expect(Object.keys(values)).toEqual(Object.keys(idle.values));
  promtool(["check", "metrics"], text);
  for (const [, name] of text.matchAll(/^# TYPE sendledger_(\w+)/gm))
    expect(readFileSync("docs/telemetry.md", "utf8")).toContain(`\`${name}\``);
});

test("the Prometheus rules pass promtool's check and their own tests", () => {
  promtool(["check", "rules", RULE_FILE]);
  promtool(["test", "rules", "deploy/prometheus/rules.test.yml"]);
});
