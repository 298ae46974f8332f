import type { DeliveryRow } from "@/db/schema/messages";
import { Problem } from "@/lib/base/errors";
import { didYouMean } from "@/lib/base/nearest";
import { checkAllowed } from "@/lib/intake/caller";
import { checkCarried } from "@/lib/intake/messages/compose";
import { rerender } from "@/lib/intake/messages/rerender";
import { templateLibrary } from "@/lib/intake/templates/library";
import { forApp } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { readBars } from "@/lib/ledger/deliveries/bars";
import { decide } from "@/lib/ledger/deliveries/rules";
import { openContent, readStoredContents } from "@/lib/ledger/messages/content";
import { hasCopies } from "@/lib/ledger/messages/copies";
import { isReadable } from "@/lib/ledger/messages/readable";
import type { Step } from "@/lib/policy/delivery";
import type { Bars } from "@/lib/policy/gate";
import { stopOf } from "@/lib/policy/gate";
import { isComplete, messageIdOf, requestOf, ridesAlong } from "@/lib/policy/request";
import { streamOf } from "@/lib/settings/settings";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import type { Action, Planner } from "./action";
import { carriesLink, explainRefusal, needs } from "./refusals";

const invalid = (field: string, rule: string): Problem => new Problem("invalid_field", `${field} ${rule}`, { field });

/** Refuses choices that could work for no message. */
export function checkChoices(
  { providers, settings, clock }: Context,
  { action, provider, stream, expiresAt, sendNow }: Action,
): void {
  const named = [
    ["provider", provider, [...providers.keys()]],
    ["stream", stream, Object.keys(settings.streams)],
  ] as const;
  for (const [field, name, known] of named) {
    if (name !== undefined && !known.includes(name))
      throw invalid(field, `must be one that the settings name. ${didYouMean(name, known)}`);
  }
  if (expiresAt !== undefined && expiresAt <= clock.now()) throw invalid("expiresAt", "must be later than now.");
  const [field] = Object.entries({ stream, expiresAt, sendNow }).find(([, value]) => value) ?? [];
  if (field && action !== "retry" && action !== "rerender") throw invalid(field, "is used only with a retry.");
}

/** A retry that no dispatcher would pick up must not be answered as done. */
function checkRoute(ctx: Context, before: DeliveryRow, after: DeliveryRow): void {
  const isGuarded = after.stream === VERIFICATION_STREAM || streamOf(ctx.settings, after.stream).secret;
  if (after.stream !== before.stream && (carriesLink(before) || isGuarded))
    throw invalid("stream", `cannot move mail into or out of ${VERIFICATION_STREAM}, or a secret stream.`);
  if (isReadable(ctx, after) && !isReadable(ctx, before))
    throw invalid("stream", `cannot be a readable one, since nobody may read the mail of ${before.stream}.`);
  if (!Object.hasOwn(ctx.settings.apps, after.app))
    throw new Problem(
      "wrong_state",
      `Its app, ${after.app}, has left the settings. Put it back, or close the message.`,
    );
  if (after.stream !== before.stream) checkAllowed(forApp(ctx, after.app), after.stream);
  if (!Object.hasOwn(ctx.settings.streams, after.stream))
    throw needs(
      ctx,
      "stream",
      "wrong_state",
      `Its stream, ${after.stream}, has left the settings. It can be moved to another.`,
    );
  const tiedTo = after.route === "only" ? after.routeProvider : null;
  if (tiedTo && !ctx.providers.has(tiedTo))
    throw needs(
      ctx,
      "provider",
      "wrong_state",
      `Its provider, ${tiedTo}, has left the settings. It can go through another.`,
    );
}

/** Whether everyone else in this delivery's request waits to go again, or is retried with it and will pass the gate. */
function goesWhole(
  ctx: Context,
  members: readonly DeliveryRow[],
  together: ReadonlySet<string>,
  bars: Map<string, Bars>,
  asked: Action,
): boolean {
  const goes = (one: DeliveryRow): boolean => {
    if (!together.has(one.id) && ridesAlong(one, members)) return true;
    if (!together.has(one.id)) return one.state === "pending_delivery" && !asked.provider && !asked.stream;
    const expiresAt = asked.expiresAt ?? one.expiresAt;
    return one.inDoubt && stopOf({ ...one, expiresAt }, bars.get(one.id) ?? {}, ctx.clock.now()) === null;
  };
  return isComplete(members) && members.every(goes);
}

export async function retryPlanner(
  ctx: Context,
  rows: readonly DeliveryRow[],
  company: readonly DeliveryRow[],
  asked: Action,
): Promise<Planner> {
  const { action, provider, stream, sendNow, acceptDuplicateRisk } = asked;
  const renews = action === "rerender";
  const opens = renews || provider !== undefined || stream !== undefined;
  const bars = await readBars(
    ctx,
    rows.map(({ id }) => id),
    stream,
  );
  const contents = await readStoredContents(ctx, rows.map(messageIdOf), opens ? undefined : 0);
  for (const app of renews ? new Set(rows.map((row) => row.app)) : [])
    templateLibrary(forApp(ctx, app).settings, { fresh: true });

  // Copies share their content, so one in doubt keeps it as it is for all.
  const fixed = new Set(company.filter(({ inDoubt, state }) => inDoubt || state === "sending").map(messageIdOf));

  return (row, together) => {
    if (row.secret && row.evidence !== null)
      throw new Problem(
        "content_removed",
        "Secret mail is not kept once it is accepted. Only the app can send a new one.",
      );
    const step = decide(ctx, row, {
      kind: "retry",
      ...bars.get(row.id),
      whole:
        row.inDoubt &&
        goesWhole(
          ctx,
          company.filter((one) => requestOf(one) === requestOf(row)),
          together,
          bars,
          asked,
        ),
      sendNow,
      provider,
      stream,
      expiresAt: carriesLink(row) ? undefined : asked.expiresAt,
      acceptDuplicateRisk,
      rerender: renews,
    });
    if (step.refusal !== "wrong_state" && !contents.has(messageIdOf(row)))
      throw new Problem(
        "content_removed",
        "Retention or an erasure has removed this message's content. Have the app send a new one.",
      );
    if (step.refusal) throw explainRefusal(ctx, step.refusal, row, action);
    if (renews && fixed.has(messageIdOf(row)))
      throw new Problem(
        "wrong_state",
        "The provider may already have a copy of this message, so its content cannot change.",
      );
    checkRoute(ctx, row, step.after);
    const content = openContent(ctx, contents.get(messageIdOf(row)));
    if (content && provider) checkCarried(ctx, content.mail, [provider]);
    else if (content && stream) checkCarried(ctx, content.mail, streamOf(ctx.settings, stream).providers);
    if (!content || !renews) return { step };
    const rerendered = rerender(ctx, step.after, content);
    const renewed = (one: DeliveryRow): Step<DeliveryRow> =>
      decide(ctx, one, { kind: "rerendered", sender: rerendered.sender });
    const others = hasCopies(row) ? company.filter((one) => messageIdOf(one) === rerendered.id) : [];
    return { step: { before: row, after: renewed(step.after).after }, alongside: others.map(renewed), rerendered };
  };
}
