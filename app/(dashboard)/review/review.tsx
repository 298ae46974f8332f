"use client";

import { CircleCheck } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { AppFilter, useAppFilter } from "@/components/app-filter";
import { useApi } from "@/components/data/hooks";
import { plural } from "@/components/format";
import { COLUMNS } from "@/components/messages/columns";
import { MessageList } from "@/components/messages/message-list";
import { Button } from "@/components/ui/button";
import { Card, Empty, Page } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import { Verdict } from "@/components/ui/verdict";
import { entriesOf, REASONS, STATUS_CLASSES } from "@/components/words";
import { REVIEW_REASONS } from "@/lib/policy/vocabulary";
import type { Queues } from "@/lib/reports/queues";

const { recipient, reason: why, failure, mail, reference, attempts, created } = COLUMNS;

const CLASSES = { ...STATUS_CLASSES, other: "Other" };

export function Review(): ReactNode {
  const [reason, setReason] = useQueryState("reason", parseAsStringLiteral(REVIEW_REASONS));
  const [statusClass, setStatusClass] = useQueryState(
    "statusClass",
    parseAsStringLiteral(entriesOf(CLASSES).map(([name]) => name)),
  );
  const ofApp = useAppFilter();
  const queues = useApi<Queues>("/review-queues", ofApp).data?.items;
  const countOf = (wanted: string | null): number =>
    (queues ?? []).reduce((sum, queue) => sum + (wanted === null || queue.reason === wanted ? queue.addresses : 0), 0);
  // In a fixed order, so that a queue does not move from under the pointer as the counts change.
  const shown = REVIEW_REASONS.filter((value) => value === reason || countOf(value) > 0);
  const countIn = (wanted: string): number =>
    (queues ?? []).reduce(
      (sum, queue) =>
        sum + ((reason ?? queue.reason) === queue.reason ? (queue.addressesByStatusClass[wanted] ?? 0) : 0),
      0,
    );
  const classes = entriesOf(CLASSES).filter(([value]) => value === statusClass || countIn(value) > 0);
  const choose = (queue: typeof reason): void => void Promise.all([setReason(queue), setStatusClass(null)]);
  const explained = reason ?? (shown.length === 1 ? shown[0] : undefined);

  return (
    <Page
      title="Review"
      description="Messages that Sendledger will not send again until a person decides. Each reason is a queue."
      actions={<AppFilter />}
    >
      {shown.length > 0 && (
        <Tabs
          label="Queues, with their counts of emails"
          value={reason}
          onChange={choose}
          tabs={[null, ...shown].map((value) => ({
            value,
            label: value ? REASONS[value].label : "All",
            count: countOf(value),
          }))}
        />
      )}
      {(classes.length > 1 || statusClass) && (
        <Tabs
          label="Last failures, with their counts of emails"
          value={statusClass}
          onChange={setStatusClass}
          tabs={[
            { value: null, label: "Any failure" },
            ...classes.map(([value, label]) => ({ value, label, count: countIn(value) })),
          ]}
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
        filter={{ ...ofApp, state: "needs_review", ...(reason && { reason }), ...(statusClass && { statusClass }) }}
        total={queues && plural(statusClass ? countIn(statusClass) : countOf(reason), "email")}
        columns={[recipient, why, failure, mail, reference, attempts, created]}
        empty={
          (reason || statusClass) && countOf(null) > 0 ? (
            <Empty title="This queue is empty">
              <p>{plural(countOf(null), "email needs", "emails need")} review in the others.</p>
              <Button className="mt-3 text-ink" onClick={() => choose(null)}>
                Show every queue
              </Button>
            </Empty>
          ) : (
            <Empty icon={CircleCheck} title="Nothing needs review">
              A message comes here when its attempts run out, or when a retry could do harm.
            </Empty>
          )
        }
      />
    </Page>
  );
}
