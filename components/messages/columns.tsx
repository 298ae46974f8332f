import { clsx } from "clsx";
import type { ReactNode } from "react";
import type { MessageView } from "@/lib/ledger/views";
import { Badge, type Tone } from "../ui/badge";
import { RowLink } from "../ui/links";
import type { Column } from "../ui/table";
import { Ago } from "../ui/time";
import { entriesOf, REASONS, STATES, STATUS_CLASSES } from "../words";
import { copiesInReview } from "./copies";
import { MailName } from "./mail-name";
import { StateBadge } from "./state-badge";

export const MessageLink = ({ message }: { message: MessageView }): ReactNode => (
  <RowLink href={`/messages/${message.id}`}>{message.toMasked}</RowLink>
);

const FAILED_TEXT: Partial<Record<Tone, string>> = { warn: "text-warn", bad: "text-bad" };

/** A row can be listed for a copy's sake, so it names those whose state is not its own. */
function CopiesApart({ message }: { message: MessageView }): ReactNode {
  return entriesOf(STATES).map(([state, { label, tone }]) => {
    const [first, ...rest] = message.copies.filter((copy) => copy.state === state && state !== message.state);
    return (
      first && (
        <p key={state} className={clsx("text-xs", FAILED_TEXT[tone] ?? "text-muted")}>
          {label}: the copy to {first.addressMasked}
          {rest.length > 0 && ` and ${rest.length} more`}
        </p>
      )
    );
  });
}

function Standing({
  message: { state, reason, nextAttemptAt, possibleDuplicate },
}: {
  message: MessageView;
}): ReactNode {
  return (
    <span className="flex flex-wrap items-center gap-x-2">
      <StateBadge state={state} />
      {reason && <span className="text-muted max-sm:hidden">{REASONS[reason].label}</span>}
      {nextAttemptAt && (
        <span className="text-muted max-sm:hidden">
          due <Ago time={nextAttemptAt} />
        </span>
      )}
      {possibleDuplicate && <Badge tone="warn">Possible duplicate</Badge>}
    </span>
  );
}

/** What a table of messages can show. Each page picks its own. */
export const COLUMNS = {
  recipient: {
    header: "Recipient",
    cell: (message) => (
      <>
        <MessageLink message={message} />
        {message.copies.length > 0 && (
          <span className="whitespace-nowrap text-muted"> and {message.copies.length} more</span>
        )}
        <CopiesApart message={message} />
        {message.reason && (
          <p className="text-muted text-xs sm:hidden">
            {REASONS[message.reason].label}
            {message.statusClass && ` · ${STATUS_CLASSES[message.statusClass]}`}
          </p>
        )}
      </>
    ),
  },
  state: { header: "State", cell: (message) => <Standing message={message} /> },
  reason: {
    header: "Reason",
    from: "sm",
    cell: (message) => {
      const { reason } = copiesInReview(message)[0] ?? message;
      return <span className="whitespace-nowrap">{reason && REASONS[reason].label}</span>;
    },
  },
  failure: {
    header: "Last failure",
    from: "sm",
    cell: (message) => {
      const { statusClass } = copiesInReview(message)[0] ?? message;
      return statusClass && <Badge>{STATUS_CLASSES[statusClass]}</Badge>;
    },
  },
  mail: {
    header: "Mail",
    from: "md",
    cell: (message) => <MailName {...message} />,
  },
  reference: {
    header: "Reference",
    from: "xl",
    cell: ({ reference, accountId }) => (
      <code className="block max-w-36 truncate text-muted">{reference ?? accountId}</code>
    ),
  },
  provider: { header: "Provider", from: "xl", cell: ({ provider }) => <span className="text-muted">{provider}</span> },
  attempts: { header: "Attempts", kind: "number", from: "lg", cell: ({ attemptCount }) => attemptCount },
  created: {
    header: "Taken in",
    kind: "number",
    from: "sm",
    cell: ({ createdAt }) => (
      <span className="text-muted">
        <Ago time={createdAt} />
      </span>
    ),
  },
} satisfies Record<string, Column<MessageView>>;
