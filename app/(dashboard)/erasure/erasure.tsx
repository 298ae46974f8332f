"use client";

import { Eraser } from "lucide-react";
import type { ReactNode } from "react";
import { useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { formatCount } from "@/components/format";
import { Card, Empty, Page } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Ago } from "@/components/ui/time";
import type { AuditView } from "@/lib/access/audit-log";
import { Choose } from "./choose";

const EARLIER: Column<AuditView>[] = [
  { header: "When", cell: ({ createdAt }) => <Ago time={createdAt} /> },
  { header: "By", cell: ({ actorName }) => <span className="wrap-anywhere">{actorName}</span> },
  { header: "Erased", from: "sm", cell: ({ detail }) => (detail?.by === "address" ? "An address" : "An account") },
  { header: "Messages", kind: "number", cell: ({ detail }) => formatCount(Number(detail?.messages)) },
];

function EarlierErasures(): ReactNode {
  const list = useList<AuditView>("/audit", { action: "person.erase" });
  return (
    <Card flush className="max-w-2xl" title="Earlier erasures" description="Who was erased is not recorded.">
      <ListTable
        label="Earlier erasures"
        list={list}
        columns={EARLIER}
        empty={<Empty icon={Eraser} title="Nobody has been erased" />}
      />
    </Card>
  );
}

export function ErasurePage(): ReactNode {
  return (
    <Page
      title="Erase a person"
      description="Removes their mail, verifications and notes for good. An address that is suppressed is still not mailed afterwards."
    >
      <Choose />
      <EarlierErasures />
    </Page>
  );
}
