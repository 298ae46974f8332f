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

function isHarmlessSmtpApi(value: string): boolean {
  try {
    return harmlessSmtpApi.safeParse(JSON.parse(value)).success;
  } catch {
    return false;
  }
}

export const steersProvider = (name: string): boolean => STEERS.test(name);

/** Whether the same mail reaches the same people at the same time without this order. One that is not known may matter. */
export function isHarmlessOrder(name: string, value: string): boolean {
  if (/^x-smtpapi$/i.test(name)) return isHarmlessSmtpApi(value);
  if (/^x-mailgun-(drop-message|require-tls)$/i.test(name)) return /^(no|false)$/i.test(value);
  return HARMLESS.some((pattern) => pattern.test(name));
}
