"use client";

import type { ReactNode } from "react";
import { useAppFilter } from "@/components/app-filter";
import { useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { MailName } from "@/components/messages/mail-name";
import { StateBadge } from "@/components/messages/state-badge";
import { RowLink } from "@/components/ui/links";
import { Card } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Ago } from "@/components/ui/time";
import { REASONS } from "@/components/words";
import type { StuckMail } from "@/lib/operations/support/stuck-mail";

const COLUMNS: Column<StuckMail>[] = [
  {
    header: "Person",
    cell: ({ id, personId, toMasked }) => <RowLink href={`/people/${personId}?message=${id}`}>{toMasked}</RowLink>,
  },
  { header: "Mail", from: "md", cell: (mail) => <MailName {...mail} /> },
  {
    header: "State",
    from: "sm",
    cell: ({ state, reason }) => (
      <span className="flex flex-wrap items-center gap-x-2">
        <StateBadge state={state} />
        {reason && <span className="text-muted">{REASONS[reason].label}</span>}
      </span>
    ),
  },
  { header: "Since", kind: "number", cell: ({ waitingSince }) => <Ago time={waitingSince} /> },
];

/** Shown only while someone waits, so that an installation with no such mail never meets it. */
export function StuckSignIns(): ReactNode {
  const list = useList<StuckMail>("/stuck-messages", useAppFilter());
  if (!list.data?.length) return null;
  return (
    <Card
      flush
      title="Sign-in mail not sent"
      description="These people cannot sign in until their reset, link or code goes out. If it has expired, they must ask for another."
    >
      <ListTable label="Sign-in mail not sent" list={list} columns={COLUMNS} empty={null} />
    </Card>
  );
}
