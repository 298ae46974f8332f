"use client";

import { CircleCheck } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useApi } from "@/components/data/hooks";
import { plural } from "@/components/format";
import { COLUMNS } from "@/components/messages/columns";
import { MessageList } from "@/components/messages/message-list";
import { Card, Empty, Page } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import { Verdict } from "@/components/ui/verdict";
import { REASONS } from "@/components/words";
import { REVIEW_REASONS } from "@/lib/policy/vocabulary";
import type { Queues } from "@/lib/reports/queues";

const { recipient, reason: why, failure, mail, reference, attempts, created } = COLUMNS;

export function Review(): ReactNode {
  const [reason, setReason] = useQueryState("reason", parseAsStringLiteral(REVIEW_REASONS));
  const queues = useApi<Queues>("/review-queues").data?.items;
  const countOf = (wanted: string | null): number =>
    (queues ?? []).reduce((sum, queue) => sum + (wanted === null || queue.reason === wanted ? queue.messages : 0), 0);
  // In a fixed order, so that a queue does not move from under the pointer as the counts change.
  const shown = REVIEW_REASONS.filter((value) => value === reason || countOf(value) > 0);
  const explained = reason ?? (shown.length === 1 ? shown[0] : undefined);

  return (
    <Page
      title="Review"
      description="Messages that Sendledger will not send again until a person decides. Each reason is a queue."
    >
      {shown.length > 0 && (
        <Tabs
          label="Queues, with their counts of messages"
          value={reason}
          onChange={setReason}
          tabs={[null, ...shown].map((value) => ({
            value,
            label: value ? REASONS[value].label : "All",
            count: countOf(value),
          }))}
        />
      )}
      {explained && (
        <Card flush>
          <Verdict tone="plain" sentence={REASONS[explained].meaning}>
            {REASONS[explained].remedy}
          </Verdict>
        </Card>
      )}
      <MessageList
        filter={{ state: "needs_review", ...(reason && { reason }) }}
        total={queues && plural(countOf(reason), "message")}
        columns={[recipient, why, failure, mail, reference, attempts, created]}
        empty={
          <Empty icon={CircleCheck} title="Nothing needs review">
            A message comes here when its attempts run out, or when a retry could do harm.
          </Empty>
        }
      />
    </Page>
  );
}
