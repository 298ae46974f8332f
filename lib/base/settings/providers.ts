import { z } from "zod";
import { amount, count, flag, httpUrl, section } from "./fields";

const common = {
  ratePerSecond: amount.optional(),
  concurrency: count.default(64),
  deduplicates: flag.optional(),
};

const apiKey = z.string().min(1, "must not be empty");

export const providerSettings = z.discriminatedUnion("type", [
  section({
    type: z.literal("infrai"),
    ...common,
    apiKey,
    baseUrl: httpUrl.default("https://api.infrai.cc"),
    textField: z.enum(["text", "body"]).default("text"),
  }),
  section({ type: z.literal("sandbox"), ...common, baseUrl: httpUrl.optional() }),
]);

export type ProviderSettings = z.output<typeof providerSettings>;
export type ProviderType = ProviderSettings["type"];
export type SettingsOf<Type extends ProviderType> = Extract<ProviderSettings, { type: Type }>;
export type RawProviderSettings = z.input<typeof providerSettings>;
