import { z } from "zod";
import { formatSender, parseAddress, parseSender } from "@/lib/base/address";
import { didYouMean } from "@/lib/base/nearest";

/** An object that refuses an unknown key and names the nearest right one. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => `has no key "${key}". ${didYouMean(key, Object.keys(shape))}`).join(" It ")
        : undefined,
  });
}

export const name = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,63}$/, "must be 1 to 64 letters, digits, dashes or underscores");

export const httpUrl = z.url({ protocol: /^https?$/, error: "must be a full http:// or https:// address" });

/** `${NAME}` always gives text, so numbers and switches may be written as text too. */
const fromText = (value: unknown): unknown => (typeof value === "string" && value.trim() ? Number(value) : value);
export const count = z.preprocess(fromText, z.int("must be a whole number").min(1, "must be 1 or more"));
export const rank = z.preprocess(fromText, z.int("must be a whole number").min(0, "must be 0 or more"));
export const port = rank.pipe(z.number().max(65_535, "must be a port, 65535 at most"));
export const amount = z.preprocess(fromText, z.number("must be a number").positive("must be above zero"));
export const flag = z.union([z.boolean(), z.stringbool()], "must be true or false");

export const sender = z.string().transform((text, context): string => {
  const parsed = text.length <= 512 ? parseSender(text) : null;
  if (parsed) return formatSender(parsed);
  context.addIssue({
    code: "custom",
    message: "must be an address, or a name and one, such as Example <mail@example.com>",
  });
  return z.NEVER;
});

/** Addresses, and whole domains written as `@example.com`, in the form in which they are compared. */
export const addressPatterns = z.array(
  z.string().transform((text, context): string => {
    const isDomain = text.trim().startsWith("@");
    const parsed = parseAddress(isDomain ? `x${text.trim()}` : text);
    if (parsed && !parsed.localPart.includes("*")) return isDomain ? `@${parsed.domain}` : parsed.folded;
    context.addIssue({ code: "custom", message: 'must be an address, or a domain in quotes, such as "@example.com"' });
    return z.NEVER;
  }),
);

export const matchesAddress = (patterns: readonly string[], address: string): boolean =>
  [address, address.slice(address.lastIndexOf("@"))].some((part) => patterns.includes(part.toLowerCase()));
