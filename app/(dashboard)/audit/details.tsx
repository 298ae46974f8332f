import type { ReactNode } from "react";
import { formatMoment, plural } from "@/components/format";
import { Raw } from "@/components/ui/page";
import { REASONS, STATES, SUPPRESSIONS } from "@/components/words";
import type { NamedAudit } from "@/lib/operations/audit/subjects";
import type { MessageReason, MessageState, SuppressionReason } from "@/lib/policy/vocabulary";

/** The subject says these, or they are ids and counters that tell a reader nothing. */
const UNTOLD = /^(name|version|round|matched|lifted|rule|type|.*Id)$/;

const SWITCHES: Record<string, string> = {
  acceptDuplicateRisk: "accepted the risk of a second copy",
  sendNow: "sent before its time",
  retry: "with a retry of what it had stopped",
};

function told(value: unknown): string {
  const text = [value].flat().join(", ");
  return /^\d{4}-\d\d-\d\dT/.test(text) ? formatMoment(text, "short") : text.replaceAll("_", " ");
}

function tellFact([name, value]: [string, unknown]): string {
  const words = name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return value === true ? (SWITCHES[name] ?? words) : `${words}: ${told(value)}`;
}

/** The log keeps how a message or a suppression stood when someone acted on it, which is not the result. */
function tellBefore({ action, detail }: NamedAudit): string | undefined {
  if (action === "suppression.lift") return `it had been for: ${SUPPRESSIONS[detail?.reason as SuppressionReason]}`;
  const state = action.startsWith("message.") ? STATES[detail?.state as MessageState] : undefined;
  const reason = REASONS[detail?.reason as MessageReason];
  return state && `before that it was: ${state.label}${reason ? ` (${reason.label.toLowerCase()})` : ""}`;
}

/** A reload's changes are in the settings file's own words, which `told` would respell. */
function SettingsChanges({ changes, added }: { changes: string[]; added?: string[] }): ReactNode {
  return (
    <>
      {changes.map((change) => (
        <p key={change}>
          <code>{change}</code>
        </p>
      ))}
      {added && (
        <details>
          <summary className="cursor-pointer text-muted text-xs">{plural(added.length, "new setting")}</summary>
          <Raw>{added.join("\n")}</Raw>
        </details>
      )}
    </>
  );
}

export function Details(entry: NamedAudit): ReactNode {
  const { action, note, detail } = entry;
  const reload = action === "settings.reload" ? (detail as { changes: string[]; added?: string[] }) : undefined;
  const before = tellBefore(entry);
  const facts = Object.entries(detail ?? {})
    .filter(([name, value]) => Boolean(value) && !UNTOLD.test(name) && !(before && /^(state|reason)$/.test(name)))
    .filter(([name]) => !(reload && /^(changes|added)$/.test(name)))
    .map(tellFact);
  return (
    <div className="wrap-anywhere">
      {note && <p>{note}</p>}
      {reload && <SettingsChanges {...reload} />}
      <p className="text-muted text-xs">
        {[before, ...facts, detail?.bulkActionId && "in bulk"].filter(Boolean).join(" · ")}
      </p>
    </div>
  );
}
