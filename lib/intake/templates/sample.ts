import { existsSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { iso, MINUTE } from "@/lib/base/clock";
import { rootCause } from "@/lib/base/errors";
import { NOT_UTF8, readText } from "@/lib/base/read-text";
import type { Template, Variant } from "./library";

export const sampleShape = z.record(z.string(), z.unknown());
type Data = z.output<typeof sampleShape>;

/** Stands in for the sample's own link, so that a template which spells out that link does not pass. */
export const SAMPLE_LINK = "https://app.example.com/verify/sample-token";

/** Intake adds the link on a stream that offers it. Only a template that names it gets one, since the layout would show it in all. */
export function withSampleUnsubscribe(variant: Variant | undefined, data: Data): Data {
  const printsIt = JSON.stringify(variant?.sources ?? {}).includes("unsubscribeUrl");
  return printsIt ? { unsubscribeUrl: "https://app.example.com/unsubscribe/sample-token", ...data } : data;
}

export const verifies = (name: string, data: Data): boolean =>
  name.startsWith("verification") || "linkExpiresAt" in data;

/** A verification whose sample has a code in place of a link. */
export const verifiesByCode = (name: string, data: Data): boolean =>
  verifies(name, data) && "code" in data && !("link" in data);

/** To the minute, so that a page which reads the sample again and again does not see it change each time. */
export const sampleLink = (expiresAt: number): Data => ({
  link: SAMPLE_LINK,
  linkExpiresAt: iso(expiresAt - (expiresAt % MINUTE)),
});

/** The template's sample data, or what is wrong with it. */
export function readSample({ name, folder }: Template): Data | string {
  const file = path.join(folder, "sample.json");
  if (!existsSync(file)) return {};
  try {
    const text = readText(file);
    if (text.includes(NOT_UTF8)) return `${name}/sample.json is not UTF-8. Save it as UTF-8.`;
    return sampleShape.safeParse(JSON.parse(text)).data ?? `${name}/sample.json must be one JSON object.`;
  } catch (error) {
    return `${name}/sample.json must be one JSON object: ${rootCause(error).message.replace(/\.$/, "")}.`;
  }
}
