import { z } from "zod";
import { duration } from "@/lib/base/duration";
import { alertSettings } from "./alerts";
import { appSettings, brandSettings } from "./apps";
import { doctorSettings } from "./doctor";
import { addressPatterns, amount, name, section, sender } from "./fields";
import { oidcSettings } from "./oidc";
import { providerSettings } from "./providers";
import { smtpIntakeSettings } from "./smtp-intake";
import { streamSettings } from "./streams";
import { verificationSettings } from "./verification";
import { webhookList } from "./webhooks";

/** The shape of sendledger.yaml. */
export const settingsFile = section({
  from: sender.optional(),
  templates: z.string().optional(),
  providers: z.record(name, providerSettings).default({}),
  streams: z.record(name, streamSettings.nullable()).default({}),
  verification: verificationSettings.prefault({}),
  brand: brandSettings.default({}),
  recipients: section({ allow: addressPatterns }).optional(),
  apps: z.record(name, appSettings.nullable()).default({}),
  smtp: smtpIntakeSettings.nullish(),
  reconciler: section({ every: duration.prefault("15s"), requestsPerSecond: amount.default(2) }).prefault({}),
  alerts: alertSettings.prefault({}),
  webhooks: webhookList.default([]),
  doctor: doctorSettings.prefault({}),
  oidc: oidcSettings.optional(),
  retention: section({ content: duration.prefault("7d"), records: duration.prefault("90d") }).prefault({}),
});

export type SettingsFile = z.output<typeof settingsFile>;
