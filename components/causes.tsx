import type { ReactNode } from "react";
import type { SuppressionView } from "@/lib/ledger/suppressions/suppression-view";
import type { SuppressionSource } from "@/lib/policy/suppression";
import { TextLink } from "./ui/links";
import { Moment } from "./ui/time";
import { SUPPRESSIONS } from "./words";

export const SOURCES: Record<SuppressionSource, string> = {
  reply: "The provider's reply",
  event: "A provider's event",
  recipient: "The recipient asked",
  person: "Added by hand",
  import: "Imported from a file",
  provider: "The provider's own list",
};

/** Every cause of a suppression, the strongest first. */
export function Causes({ causes }: Pick<SuppressionView, "causes">): ReactNode {
  return (
    <ul aria-label="Causes" className="grid gap-2">
      {causes.map(({ reason, source, importId, messageId, diagnostic, createdAt }) => (
        <li
          key={`${reason} ${source} ${importId} ${messageId} ${createdAt}`}
          className="rounded-md bg-sunken px-3 py-2"
        >
          <p className="flex flex-wrap items-baseline justify-between gap-x-3">
            <span className="font-medium">{reason === "manual" ? "Blocked" : SUPPRESSIONS[reason]}</span>
            <span className="text-muted text-xs">
              <Moment time={createdAt} />
            </span>
          </p>
          <p className="text-muted">
            {messageId ? <TextLink href={`/messages/${messageId}`}>{SOURCES[source]}</TextLink> : SOURCES[source]}
          </p>
          {diagnostic && (
            <p className="wrap-anywhere line-clamp-4 font-mono text-muted text-xs leading-5">{diagnostic}</p>
          )}
        </li>
      ))}
    </ul>
  );
}
