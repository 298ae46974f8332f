import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { SECOND } from "@/lib/base/clock";
import { freePort } from "@/scripts/postgres.js";
import { watchedWorld } from "@/test/support/alerts";
import { listenForTest } from "@/test/support/listen";
import { EVENTUALLY, folderForTest } from "@/test/support/processes";
import { API_KEY } from "@/test/support/world";

const { panels, templating } = JSON.parse(readFileSync("deploy/grafana/sendledger.json", "utf8"));
const targets = panels.flatMap((panel) => panel.targets);
const rules = parse(readFileSync("deploy/prometheus/rules.yml", "utf8")).groups.flatMap((group) => group.rules);
const streams = templating.list.find(({ name }) => name === "stream");

/** A real Prometheus that scrapes these servers as docs/telemetry.md says to. Gives a function that asks it. */
async function prometheusForTest(urls) {
  const [folder, port] = [folderForTest(), await freePort()];
  const [job] = parse(/```yaml\n(.*?)```/s.exec(readFileSync("docs/telemetry.md", "utf8"))[1]).scrape_configs;
  const local = {
    authorization: { credentials: API_KEY },
    static_configs: [{ targets: urls.map((url) => new URL(url).host) }],
  };
  const config = { global: { scrape_interval: "1s" }, scrape_configs: [{ ...job, ...local }] };
  writeFileSync(path.join(folder, "prometheus.yml"), JSON.stringify(config));
  const flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=127.0.0.1:${port}`];
  const server = spawn("prometheus", flags, { cwd: folder, stdio: "ignore" });
  await once(server, "spawn");
  const closed = once(server, "close");
  onTestFinished(async () => void (server.kill("SIGKILL") && (await closed)));
  return async (expression) => {
    const query = expression.replaceAll("$stream", streams.allValue).replaceAll("$__rate_interval", "5m");
    const answer = await fetch(`http://127.0.0.1:${port}/api/v1/query?${new URLSearchParams({ query })}`);
    const { data, error } = await answer.json();
    if (error) throw new Error(`${expression}: ${error}`);
    return data.result.map(({ metric, value }) => ({ labels: metric, value: Number(value[1]) }));
  };
}

test("each of the dashboard's queries has an answer in Prometheus, and the sign-in rule sees mail that never goes", async () => {
  const world = await watchedWorld({
    settings: {
      providers: { main: { ratePerSecond: 100 } },
      streams: { "sign-in": { secret: true, perRecipient: { max: 30, per: "1h" } } },
    },
  });
  const ask = await prometheusForTest([await listenForTest(world.fetch), await listenForTest(world.fetch)]);
  // A rate needs a sample from before the traffic and one from after it.
  const scraped = () => {
    const later = `timestamp(sendledger_open_messages{state="needs_review"}) > ${Date.now() / SECOND}`;
    return expect.poll(() => ask(later), EVENTUALLY).toHaveLength(2);
  };
  await scraped();
  await world.sendMany(30, "quick", { stream: "sign-in" });
  await world.sendMany(30, "malformed+", { stream: "sign-in" });
  await world.sendMany(5);
  await world.live(15 * SECOND);
  await world.reconcile();
  await scraped();

  for (const { expr, legendFormat = "" } of targets) {
    const series = await ask(expr);
    expect(series.length, expr).toBeGreaterThan(0);
    const legend = [...legendFormat.matchAll(/\{\{(\w+)\}\}/g)].map(([, label]) => label).sort();
    for (const { labels, value } of series) {
      expect(Object.keys(labels).sort(), expr).toEqual(legend);
      expect(Number.isFinite(value), expr).toBe(true);
    }
  }
  const [, metric, label] = /^label_values\((\w+), (\w+)\)$/.exec(streams.query);
  expect((await ask(metric)).map(({ labels }) => labels[label])).toContain("sign-in");
  for (const name of rules.flatMap(({ expr }) => expr.match(/sendledger_\w+/g) ?? []))
    expect(await ask(name), name).not.toEqual([]);

  const answerOf = async (title) => (await ask(panels.find((panel) => panel.title === title).targets[0].expr))[0].value;
  expect(await answerOf("In review")).toBe(30);
  // Prometheus extends a rise to the edges of its window, by a little more for one series than for another.
  const [slow] = await ask(rules.find(({ alert }) => alert === "SendledgerSignInSlow").expr);
  for (const share of [slow.value, await answerOf("Sign-in mail accepted in 10 s")]) expect(share).toBeCloseTo(0.5, 1);
});
