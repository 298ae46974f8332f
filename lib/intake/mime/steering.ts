import { z } from "zod";

/** A provider reads these as orders, so none may reach one. */
const STEERS = /^x-(smtpapi|(mailgun|ses|pm)-.*)$/i;

/** These only label or track a mail, or choose among the settings of an account that no longer sends it. */
const HARMLESS = [
  /^x-pm-(tag|metadata-.*|track(opens|links)|message-stream|keepid)$/i,
  /^x-mailgun-(tag|variables|campaign-id|track(-.*)?|(secondary-)?dkim(-.*)?|sending-ip(-pool)?|skip-verification)$/i,
  /^x-ses-(configuration-set|message-tags|tenant|(source|from|return-path)-arn)$/i,
];

const TRACKING_FILTER = /^(clicktrack|opentrack|ganalytics)$/;
const nothing = z.union([z.null(), z.tuple([]), z.strictObject({})]).optional();
const filterOff = z.object({ settings: z.object({ enable: z.literal([0, "0", false]) }) });

/** SendGrid's libraries also write the keys that they do not use, empty. */
const harmlessSmtpApi = z
  .object({
    category: z.unknown().optional(),
    unique_args: z.unknown().optional(),
    ip_pool: z.unknown().optional(),
    filters: z
      .record(z.string(), z.unknown())
      .refine((all) =>
        Object.keys(all).every((name) => TRACKING_FILTER.test(name) || filterOff.safeParse(all[name]).success),
      )
      .or(nothing),
  })
  .catchall(nothing);

/** Orders to Mandrill and Mailjet, which are reached as relays. Their labels pass like any other. */
const RELAY_ORDER = /^x-(mc-(template|mergevars|bccaddress|sendat)|mj-(templateid|vars)|mailjet-deduplicatecampaign)$/i;

/** SparkPost's one header holds its labels and its orders. */
const harmlessMsysApi = z.object({
  cc: nothing,
  bcc: nothing,
  archive: nothing,
  options: z.object({ sandbox: z.literal(false).optional() }).optional(),
});

function isJsonLike(schema: z.ZodType, value: string): boolean {
  try {
    return schema.safeParse(JSON.parse(value)).success;
  } catch {
    return false;
  }
}

export const steersProvider = (name: string): boolean => STEERS.test(name);

/** Whether a provider that has no adapter here would mail other people, other words or at another time for this header. */
export const steersRelay = (name: string, value: string): boolean =>
  /^x-msys-api$/i.test(name) ? !isJsonLike(harmlessMsysApi, value) : RELAY_ORDER.test(name);

/** Whether the same mail reaches the same people at the same time without this order. One that is not known may matter. */
export function isHarmlessOrder(name: string, value: string): boolean {
  if (/^x-smtpapi$/i.test(name)) return isJsonLike(harmlessSmtpApi, value);
  if (/^x-mailgun-(drop-message|require-tls)$/i.test(name)) return /^(no|false)$/i.test(value);
  return HARMLESS.some((pattern) => pattern.test(name));
}
