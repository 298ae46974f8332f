"use client";

import { CircleCheck } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { AppFilter, AppPrefix, useAppFilter } from "@/components/app-filter";
import { useApi, useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { StateBadge } from "@/components/messages/state-badge";
import { RowLink } from "@/components/ui/links";
import { Card, Empty, Page } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Tabs } from "@/components/ui/tabs";
import { Ago } from "@/components/ui/time";
import { entriesOf, OUTCOMES, REASONS } from "@/components/words";
import type { CaseView, StageCounts } from "@/lib/operations/support/stuck";
import type { Stage } from "@/lib/reports/pending-age";
import { StuckSignIns } from "./stuck-sign-ins";
import { TakeButton } from "./take-button";

const STAGES: Record<Stage, { label: string; meaning: string; none: string }> = {
  unsent: {
    label: "Link not sent",
    meaning: "Their confirmation email has not gone out. The trouble is on our side.",
    none: "No link is waiting to be sent",
  },
  rejected: {
    label: "Could not be delivered",
    meaning:
      "Their mail bounced, was refused or is suppressed. Often the address is mistyped. They stay here until they correct it or get a new link.",
    none: "No link has been turned away",
  },
  unclicked: {
    label: "Sent, not clicked",
    meaning: "Their mail went out, and they have not confirmed yet.",
    none: "Nobody has a link left to click",
  },
};

function whyOf({ status, delivery: { state, reason }, method, expiresAt, lastOutcome }: CaseView): string {
  const proof = method === "code" ? "code" : "link";
  if (status === "expired") return `The ${proof} expired before it was sent`;
  if (reason)
    return `${REASONS[reason].label}${Date.parse(expiresAt) <= Date.now() ? `, and the ${proof} has expired` : ""}`;
  if (state === "accepted" || state === "delivered") return `They have not used the ${proof}`;
  return lastOutcome ? `The provider ${OUTCOMES[lastOutcome].told}` : "Not tried yet";
}

const COLUMNS: Column<CaseView>[] = [
  {
    header: "Person",
    cell: (row) => (
      <>
        <RowLink href={`/people/${row.personId}?verification=${row.id}`}>{row.emailMasked}</RowLink>
        <span className="block text-muted text-xs md:hidden">{whyOf(row)}</span>
      </>
    ),
  },
  {
    header: "Account",
    from: "lg",
    cell: ({ app, accountId }) => (
      <span className="wrap-anywhere text-muted">
        <AppPrefix app={app} />
        <code>{accountId}</code>
      </span>
    ),
  },
  { header: "Mail", from: "sm", cell: ({ delivery }) => <StateBadge state={delivery.state} /> },
  { header: "Why", from: "md", cell: (row) => <span className="text-muted">{whyOf(row)}</span> },
  { header: "Since", kind: "number", cell: ({ waitingSince }) => <Ago time={waitingSince} /> },
  { header: "Taken by", kind: "actions", cell: (row) => <TakeButton verification={row} /> },
];

export function StuckVerifications(): ReactNode {
  const [stage, setStage] = useQueryState(
    "stage",
    parseAsStringLiteral(entriesOf(STAGES).map(([name]) => name)).withDefault("unsent"),
  );
  const ofApp = useAppFilter();
  const counts = useApi<StageCounts>("/stuck-verifications/counts", ofApp).data;
  const list = useList<CaseView>("/stuck-verifications", { ...ofApp, stage });
  const { label, meaning, none } = STAGES[stage];
  return (
    <Page
      title="Stuck verifications"
      description="People who cannot finish signing up, oldest first. Take one so that nobody else works on it."
      actions={<AppFilter />}
    >
      <StuckSignIns />
      <Tabs
        label="Stages, with their counts of verifications"
        value={stage}
        onChange={setStage}
        tabs={entriesOf(STAGES).map(([value, one]) => ({ value, label: one.label, count: counts?.[value] }))}
      />
      <Card flush title={label} description={meaning}>
        <ListTable label={label} list={list} columns={COLUMNS} empty={<Empty icon={CircleCheck} title={none} />} />
      </Card>
    </Page>
  );
}
