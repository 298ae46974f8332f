import { appOf } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { carriersOf } from "@/lib/ledger/deliveries/rules";
import type { Mail } from "@/lib/providers/provider";
import { maySendAs } from "@/lib/settings/apps";

function without(mail: Mail, names: readonly string[]): Mail {
  if (names.length === 0) return mail;
  const gone = new Set(names);
  const kept = Object.entries(mail.headers ?? {}).filter(([name]) => !gone.has(name));
  return { ...mail, headers: kept.length > 0 ? Object.fromEntries(kept) : undefined };
}

/** The mail less those labels that would keep it from every provider, and less a `Sender` that its app may not use. */
export function withCarriedLabels(
  ctx: Context,
  mail: Mail,
  labels: readonly string[],
  providers: readonly string[],
): { mail: Mail; droppedHeaders: string[] } {
  if (labels.length === 0) return { mail, droppedHeaders: [] };
  const { from, to, subject, headers = {} } = mail;
  const app = ctx.settings.apps[appOf(ctx)];
  const isCarried = (one: Mail): boolean => carriersOf(ctx, one, providers).length > 0;
  const isForeign = (name: string): boolean =>
    name.toLowerCase() === "sender" && app !== undefined && !maySendAs(app, String(headers[name]));
  const failsAlone = (name: string): boolean =>
    isForeign(name) || !isCarried({ from, to, subject, headers: { [name]: headers[name] ?? "" } });
  const fewest = labels.filter(failsAlone);
  const droppedHeaders = isCarried(without(mail, fewest)) ? fewest : [...labels];
  return { mail: without(mail, droppedHeaders), droppedHeaders };
}
