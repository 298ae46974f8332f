import { type SQL, sql } from "drizzle-orm";
import type { Context } from "@/lib/ledger/context";
import { pathTo } from "@/lib/reports/affected";
import { type DuplicateKind, duplicatesSince } from "@/lib/reports/duplicates";
import type { AlertHistory, Finding, Rule } from "./rule";
import { findWave, type Wave } from "./wave";
import { counted, moment, people } from "./words";

interface Kind {
  name: DuplicateKind;
  cause: SQL;
  tell(wave: Wave): string;
}

// A replay is the key doing its work, so replays raise nothing.
const KINDS: readonly Kind[] = [
  {
    name: "conflicts",
    cause: sql`array_to_string(found.fields, ', ')`,
    tell: ({ count, people: many, first, cause }) =>
      `${counted(count, "request")} under the keys of mail to ${people(many)} came with other content since ` +
      `${moment(first)}, and nothing was sent for them. What differs most often: ${cause}.`,
  },
  {
    name: "suspected",
    cause: sql`coalesce(template, stream)`,
    tell: ({ count, people: many, first, cause }) =>
      `${counted(count, "message")} to ${people(many)} repeated earlier mail under a new key since ${moment(first)}, ` +
      `most often ${cause}. The app's key may hold an attempt number or a time.`,
  },
  {
    name: "possible",
    cause: sql`provider`,
    tell: ({ count, people: many, first, cause }) =>
      `${counted(count, "message")} to ${people(many)} may have been sent twice since ${moment(first)}, ` +
      `most often through ${cause}.`,
  },
];

async function findKind(ctx: Context, past: AlertHistory, { name, cause, tell }: Kind): Promise<Finding[]> {
  const wave = await findWave(ctx, past, {
    ...ctx.settings.alerts.duplicateKeys,
    subject: name,
    // The planner expects many, and for a plain join it would read the whole ledger.
    rows: (from) => sql`select happened_at, address_hash, ${cause} as cause from ${duplicatesSince(name, from)} found,
      lateral (select * from deliveries where id = found.message_id offset 0) deliveries`,
  });
  if (!wave) return [];
  const path = pathTo("/duplicates", { kind: name, window: "1h" });
  return [{ subject: name, summary: tell(wave), path, since: wave.first }];
}

export const duplicateKeys: Rule = {
  title: "Duplicate keys",
  severity: "warning",
  resolveAfterMs: 0,
  find: async (ctx, past) => (await Promise.all(KINDS.map((kind) => findKind(ctx, past, kind)))).flat(),
};
