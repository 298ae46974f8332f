"use client";

import { ScrollText, X } from "lucide-react";
import Link from "next/link";
import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { withParams } from "@/components/data/api";
import { useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Select } from "@/components/ui/field";
import { RowLink } from "@/components/ui/links";
import { Card, Empty, Page } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Moment } from "@/components/ui/time";
import type { AuditView } from "@/lib/access/audit-log";

const KINDS = {
  "": "Every action",
  "message.": "Messages",
  bulk: "Bulk actions",
  "verification.": "Verifications",
  "suppression.": "Suppressions",
  "person.": "People",
  "provider.": "Providers",
  "stream.": "Streams",
  "template.": "Templates",
  "alert.": "Alerts",
  "webhook.": "Webhooks",
  "user.": "Users and sign-ins",
  "key.": "API keys",
};

function Subject({ action, subjectId }: AuditView): ReactNode {
  if (!subjectId) return null;
  const href = action.startsWith("message.") ? `/messages/${subjectId}` : withParams("/audit", { subjectId });
  return (
    <Link href={href} prefetch={false} title={subjectId} className="font-mono text-accent text-xs hover:underline">
      {subjectId.length === 36 ? subjectId.slice(-8) : subjectId}
    </Link>
  );
}

function Details({ note, detail }: AuditView): ReactNode {
  const facts = Object.entries(detail ?? {}).filter(([, value]) => value !== null);
  return (
    <div className="wrap-anywhere">
      {note && <p>{note}</p>}
      <p className="text-muted text-xs">
        {facts.map(([name, value]) => `${name}: ${[value].flat().join(", ")}`).join(" · ")}
      </p>
    </div>
  );
}

const COLUMNS: Column<AuditView>[] = [
  {
    header: "When",
    cell: ({ createdAt }) => (
      <span className="text-muted">
        <Moment time={createdAt} />
      </span>
    ),
  },
  {
    header: "Who",
    cell: ({ actorKind, actorId, actorName }) => (
      <span className="flex flex-wrap items-center gap-x-1.5">
        <RowLink href={withParams("/audit", { actorId })}>{actorName}</RowLink>
        {actorKind === "key" && <Badge>key</Badge>}
      </span>
    ),
  },
  { header: "Action", cell: ({ action }) => <code className="text-xs">{action}</code> },
  { header: "Subject", from: "md", cell: (entry) => <Subject {...entry} /> },
  { header: "Details", from: "sm", cell: (entry) => <Details {...entry} /> },
];

export function AuditPage(): ReactNode {
  const [filter, setFilter] = useQueryStates({
    action: parseAsString,
    actorId: parseAsString,
    subjectId: parseAsString,
  });
  const list = useList<AuditView>("/audit", filter);
  return (
    <Page
      title="Audit log"
      description="Every change by a person or a key, and every address revealed or exported. Each row was written together with its change."
      actions={
        <>
          {(filter.actorId || filter.subjectId) && (
            <Button onClick={() => setFilter({ actorId: null, subjectId: null })}>
              <X /> {filter.actorId ? "Show everyone" : "Show every subject"}
            </Button>
          )}
          <Select
            aria-label="Kind of action"
            value={filter.action ?? ""}
            onChange={(event) => setFilter({ action: event.target.value || null })}
          >
            {Object.entries(KINDS).map(([start, label]) => (
              <option key={start} value={start}>
                {label}
              </option>
            ))}
          </Select>
        </>
      }
    >
      <Card flush>
        <ListTable
          label="Audit log"
          list={list}
          columns={COLUMNS}
          empty={<Empty icon={ScrollText} title="Nothing recorded that matches" />}
        />
      </Card>
    </Page>
  );
}
