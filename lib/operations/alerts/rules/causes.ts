import type { SQL } from "drizzle-orm";
import { HOUR } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { domainBehind } from "@/lib/reports/domains";
import type { Trouble, TroubleKind } from "@/lib/reports/troubles";
import { percent } from "./words";

const answering = ({ detail }: Trouble): string => (detail ? `answering ${detail}` : "not answering");

const OBSTACLES: Partial<Record<TroubleKind, (trouble: Trouble) => string>> = {
  engine_stalled: () => "no engine is running",
  credentials: (trouble) => `${trouble.subject} refuses our key or account (${answering(trouble)})`,
  outage: (trouble) => `${trouble.subject} is down (${answering(trouble)})`,
  failing: (trouble) => `${trouble.subject} keeps failing (${answering(trouble)})`,
  sender_held: ({ subject }) => `${subject} refuses their sender`,
  provider_paused: ({ detail, subject }) => `${detail} paused the provider ${subject}`,
  stream_paused: ({ detail, subject }) => `${detail} paused the stream ${subject}`,
  app_paused: ({ detail, subject }) => `${detail} paused the app ${subject}`,
  template_paused: ({ detail, subject }) => `${detail} paused the template ${subject}`,
  throttled: ({ subject }) => `${subject} asked us to slow down`,
};

/** The words after "because", for a trouble that keeps mail from going out. */
export const obstacleIn = (trouble: Trouble): string | undefined => OBSTACLES[trouble.kind]?.(trouble);

/** A sentence to end a summary with, if one recipient domain accounts for these rows of `deliveries`. */
export async function oneDomain(ctx: Context, failures: SQL): Promise<string> {
  const wave = await domainBehind(ctx, failures, ctx.clock.now() - HOUR);
  if (!wave) return "";
  return ` ${wave.share === 1 ? "All" : percent(wave.share)} of them are at ${wave.domain}, and other domains fare better.`;
}
