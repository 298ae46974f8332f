import { z } from "zod";
import { duration } from "@/lib/base/duration";
import { alertSettings } from "./alerts";
import { doctorSettings } from "./doctor";
import { amount, count, httpUrl, name, section, sender } from "./fields";
import { oidcSettings } from "./oidc";
import { providerSettings } from "./providers";
import { streamSettings } from "./streams";
import { webhookSettings } from "./webhooks";

const cap = (max: number) => section({ max: count.default(max), per: duration.prefault("1h") }).prefault({});

/** The shape of sendledger.yaml. */
export const settingsFile = section({
  from: sender.optional(),
  templates: z.string().optional(),
  providers: z.record(name, providerSettings).default({}),
  streams: z.record(name, streamSettings.nullable()).default({}),
  verification: section({
    linkLifetime: duration.prefault("24h"),
    linkUrl: z
      .string()
      .includes("{token}", "must hold {token}, where the token goes")
      .refine(
        (url) => URL.canParse(url),
        "must be a full address, such as https://app.example.com/verify?token={token}",
      )
      .optional(),
    redirectOrigins: z.array(httpUrl.transform((url) => new URL(url).origin)).default([]),
    resendCooldown: duration.or(z.literal("0s").transform(() => 0)).prefault("60s"),
    perMailbox: cap(5),
    overall: cap(10_000),
  }).prefault({}),
  reconciler: section({ every: duration.prefault("15s"), requestsPerSecond: amount.default(2) }).prefault({}),
  alerts: alertSettings.prefault({}),
  webhooks: z
    .array(webhookSettings)
    .refine(
      (all) => new Set(all.map(({ url }) => url)).size === all.length,
      "names one url twice. Join their events in one entry",
    )
    .default([]),
  doctor: doctorSettings.prefault({}),
  oidc: oidcSettings.optional(),
  retention: section({ content: duration.prefault("7d"), records: duration.prefault("90d") }).prefault({}),
});

export type SettingsFile = z.output<typeof settingsFile>;
