import { z } from "zod";
import { maybe, text } from "../common/json";

export interface InfraiPage<Item> {
  items: Item[];
  next: string | null;
}

/** Infrai's sources show a list as `data`, `data.items` or `data.events`. Anything else is an error, not an empty page. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<InfraiPage<Item>> {
  const items = z.array(item);
  const paged = z
    .object({ items: items.optional(), events: items.optional(), next_cursor: text, has_more: maybe(z.boolean()) })
    .refine((data) => data.items ?? data.events)
    .transform((data) => ({
      items: data.items ?? data.events ?? [],
      next: data.has_more === false ? null : (data.next_cursor ?? null),
    }));
  const bare = items.transform((all) => ({ items: all, next: null }));
  return z.object({ ok: z.literal(true), data: z.union([paged, bare]) }).transform(({ data }) => data);
}

export const PAGE_SIZE = 200;
