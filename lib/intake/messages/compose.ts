import { oneLine } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { linkInput } from "@/lib/base/parse";
import { brandOf } from "@/lib/intake/templates/brand";
import { readersLocale, templateLibrary } from "@/lib/intake/templates/library";
import { renderTemplate } from "@/lib/intake/templates/render";
import { appOf } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { carriersOf } from "@/lib/ledger/deliveries/rules";
import { within } from "@/lib/policy/apps";
import type { Route } from "@/lib/policy/routing";
import { failoverOrder, routeThrough } from "@/lib/policy/routing";
import type { Mail } from "@/lib/providers/provider";
import { streamOf } from "@/lib/settings/settings";
import type { ContentInput } from "./input";
import { withCarriedLabels } from "./labels";
import { unsubscribeUrl } from "./unsubscribe";

export interface Draft
  extends ContentInput,
    Pick<Mail, "to" | "recipients" | "onlyShown" | "tags" | "replyTo" | "headers" | "attachments"> {
  stream: string;
  from?: string;
  /** Those of its headers that it may go without, where it could not go otherwise. */
  labels?: string[];
}

export interface Composed {
  mail: Mail;
  route: Route;
  templateVersion: string | null;
  locale: string | null;
  droppedHeaders: string[];
}

function checkContent({ template, data, subject, html, text }: Draft): void {
  const refuse = (field: string, message: string): never => {
    throw new Problem("invalid_field", message, { field });
  };
  if (template && (subject || html || text))
    refuse("template", "Give either template, or subject with html or text, but not both.");
  if (template) return;
  if (subject === undefined) refuse("subject", "Content is required: a template, or a subject with html or text.");
  if (!html && !text) refuse("text", "A subject needs html, text or both.");
  if (data) refuse("data", "data is used only with a template.");
}

/** A reset that goes out with no way in is worse than one that is refused, and nobody can preview it to see why. */
function checkWayIn({ data = {} }: Draft): void {
  const { link, code } = data;
  if (link !== undefined && link !== null && !linkInput.safeParse(link).success)
    throw new Problem(
      "invalid_field",
      "data.link must be a full address, such as https://app.example.com/reset?token=abc.",
      { field: "data.link" },
    );
  if (typeof code === "string" && code.trim() === "")
    throw new Problem("invalid_field", "data.code must not be empty.", { field: "data.code" });
}

/** Gives the providers that can carry a mail. If none can, it is refused now, while the caller is there to hear it. */
export function checkCarried(ctx: Context, mail: Mail, providers: readonly string[]): string[] {
  const carriers = carriersOf(ctx, mail, providers);
  const refusal = carriers.length === 0 && ctx.providers.get(providers[0] ?? "")?.refuses(mail);
  if (refusal) throw new Problem("invalid_field", refusal.message, { field: refusal.field });
  return carriers;
}

/** Turns a draft into the mail that every attempt sends, with today's template and sender. */
export function compose(ctx: Context, draft: Draft, canary: boolean): Composed {
  checkContent(draft);
  const { template, locale, timeZone, to, attachments } = draft;
  const stream = streamOf(ctx.settings, draft.stream);
  if (stream.secret) checkWayIn(draft);
  const copy = draft.recipients?.[1];
  if (copy && (stream.unsubscribe || stream.secret)) {
    const why = `Mail on the stream ${draft.stream} is for one person, so it takes one address. Send each their own.`;
    throw new Problem("invalid_field", why, { field: copy.kind });
  }
  const leave = stream.unsubscribe
    ? unsubscribeUrl(ctx, to, within(appOf(ctx), draft.stream), readersLocale(ctx.settings, template, locale))
    : undefined;
  const data = leave ? { ...draft.data, unsubscribeUrl: leave } : draft.data;
  const rendered = template
    ? renderTemplate(templateLibrary(ctx.settings), { template, data, locale, timeZone, brand: brandOf(ctx.settings) })
    : undefined;
  const { subject = "", html, text } = rendered ?? draft;
  const own = Object.entries(draft.headers ?? {}).filter(([name]) => !leave || !/^list-unsubscribe/i.test(name));
  const oneClick = leave
    ? [
        ["List-Unsubscribe", `<${leave}>`],
        ["List-Unsubscribe-Post", "List-Unsubscribe=One-Click"],
      ]
    : [];
  const whole: Mail = {
    from: draft.from ?? stream.from ?? ctx.settings.from,
    to,
    recipients: draft.recipients,
    onlyShown: draft.onlyShown,
    tags: draft.tags,
    replyTo: draft.replyTo ?? stream.replyTo,
    subject: oneLine(subject),
    html,
    text,
    headers: own.length + oneClick.length > 0 ? Object.fromEntries([...own, ...oneClick]) : undefined,
    attachments: attachments?.length ? attachments : undefined,
  };
  const providers = failoverOrder(stream, canary);
  const { mail, droppedHeaders } = withCarriedLabels(ctx, whole, draft.labels ?? [], providers);
  const route = routeThrough(providers, checkCarried(ctx, mail, providers));
  return {
    mail,
    route,
    droppedHeaders,
    templateVersion: rendered?.version ?? null,
    locale: rendered?.locale ?? locale ?? null,
  };
}
