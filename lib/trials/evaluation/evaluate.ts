import { randomBytes } from "node:crypto";
import type { Database } from "@/db/database";
import { DAY, FakeClock, MINUTE } from "@/lib/base/clock";
import { createLog } from "@/lib/base/log";
import { startFake } from "@/lib/providers/fake/server";
import type { Abilities } from "@/lib/providers/provider";
import { abilitiesOf } from "@/lib/providers/registry";
import { openRuntime } from "@/lib/runtime/runtime";
import { readEnvironment } from "@/lib/settings/environment";
import { providerSettings, type RealProviderType } from "@/lib/settings/providers";
import { resolveSettings, type Settings } from "@/lib/settings/settings";
import type { Stream } from "@/lib/settings/streams";
import { judge, type Verdict } from "./rules";
import { runTrial } from "./trial";

export interface Leg {
  provider: RealProviderType;
  messages: number;
  requests: number;
  rules: Verdict[];
  abilities: Abilities;
}

export interface Plan {
  types: readonly RealProviderType[];
  /** The user's own. Its retry policy is tried; its providers and senders are not. */
  stream: Stream;
  /** An empty one, which is left open. */
  database: Database;
}

/** Low enough that the mail which is sent together goes as a batch. */
const BATCHING_RATE = 10;

/** Nothing of the user's but the policy gets in, so no setting can lead to their ledger, providers or webhooks. */
function settingsFor(name: string, provider: object, policy: Stream, secret: string): Settings {
  // The timeout alone runs on the real clock, and a busy machine must not change the verdict.
  const retry = { ...policy.retry, timeout: MINUTE };
  const { priority, whenUnsure, evidenceWindow, recovery, suppression } = policy;
  const written = {
    from: "no-reply@example.com",
    providers: {
      [name]: {
        ...provider,
        ratePerSecond: abilitiesOf(providerSettings.parse(provider)).batchSize === 1 ? undefined : BATCHING_RATE,
      },
    },
    reconciler: { requestsPerSecond: 1000 },
  };
  const environment = readEnvironment({ SENDLEDGER_SECRET: secret, SENDLEDGER_URL: "http://sendledger.example" });
  const stream = { retry, priority, whenUnsure, evidenceWindow, recovery, suppression };
  const settings = resolveSettings(written, environment);
  return {
    ...settings,
    streams: {
      ...settings.streams,
      [name]: { ...stream, providers: [name], unsubscribe: false, secret: false, readable: false, lifetime: DAY },
    },
  };
}

async function runLeg(type: RealProviderType, { stream, database }: Plan, secret: string): Promise<Leg> {
  const clock = new FakeClock();
  const fake = await startFake({ type, clock });
  try {
    const runtime = await openRuntime(settingsFor(type, fake.settings, stream, secret), {
      clock,
      // Any fixed share of jitter makes the verdict the same on every run.
      random: () => 0.5,
      log: createLog("silent"),
      database: { ...database, close: async () => undefined },
    });
    const records = await runTrial({ runtime, fake, clock, name: type, stream }).finally(runtime.close);
    return {
      provider: type,
      messages: records.length,
      requests: fake.requests.length,
      rules: judge(records, { policy: stream.retry, statesWaits: fake.statesWaits }),
      abilities: abilitiesOf(providerSettings.parse(fake.settings)),
    };
  } finally {
    await fake.close();
  }
}

/** Runs the fixture through the real engine and each real adapter, against fakes and on a fake clock. */
export async function evaluate(plan: Plan): Promise<Leg[]> {
  const secret = randomBytes(32).toString("hex");
  const legs: Leg[] = [];
  for (const type of plan.types) legs.push(await runLeg(type, plan, secret));
  return legs;
}
