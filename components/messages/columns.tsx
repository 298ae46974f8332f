import type { ReactNode } from "react";
import type { ListedMessage, MessageView } from "@/lib/ledger/messages/views";
import { Badge } from "../ui/badge";
import { RowLink } from "../ui/links";
import type { Column } from "../ui/table";
import { Ago } from "../ui/time";
import { REASONS, STATUS_CLASSES } from "../words";
import { MailName } from "./mail-name";
import { StateBadge } from "./state-badge";

export const MessageLink = ({ message }: { message: MessageView }): ReactNode => (
  <RowLink href={`/messages/${message.id}`}>{message.toMasked}</RowLink>
);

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

/** What a table with a row for each address can show. Each page picks its own. */
export const COLUMNS = {
  recipient: {
    header: "Recipient",
    cell: (message) => (
      <div className="xl:min-w-36">
        <MessageLink message={message} />
        {message.copyOf && <span className="whitespace-nowrap text-muted"> · copy</span>}
        <p className="wrap-anywhere text-muted text-xs sm:hidden">
          <Ago time={message.createdAt} /> · {message.reference ?? message.template ?? message.stream}
        </p>
        {message.reason && (
          <p className="text-muted text-xs sm:hidden">
            {REASONS[message.reason].label}
            {message.statusClass && ` · ${STATUS_CLASSES[message.statusClass]}`}
          </p>
        )}
      </div>
    ),
  },
  state: { header: "State", cell: (message) => <Standing message={message} /> },
  reason: {
    header: "Reason",
    from: "sm",
    cell: ({ reason }) => <span className="whitespace-nowrap">{reason && REASONS[reason].label}</span>,
  },
  failure: {
    header: "Last failure",
    from: "sm",
    cell: ({ statusClass }) => statusClass && <Badge>{STATUS_CLASSES[statusClass]}</Badge>,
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
    header: "Created",
    kind: "number",
    from: "sm",
    cell: ({ createdAt }) => (
      <span className="text-muted">
        <Ago time={createdAt} />
      </span>
    ),
  },
} satisfies Record<string, Column<ListedMessage>>;
