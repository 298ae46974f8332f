"use client";

import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { formatMoment } from "@/components/format";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import type { RuleView } from "@/lib/operations/alerts/silence";
import type { AlertRule } from "@/lib/settings/alerts";
import type { NamedRule } from "./silence-dialog";

function Standing({ enabled, silence, severity }: RuleView): ReactNode {
  if (!enabled) return <span className="text-muted">Disabled</span>;
  if (!silence) return <span className="text-muted">{severity === "critical" ? "Critical" : "Warning"}</span>;
  return (
    <span className="wrap-anywhere text-warn">
      Silenced until {formatMoment(silence.until, "short")} by {silence.by}
    </span>
  );
}

export function Rules({ onSilence }: { onSilence(rule: NamedRule): void }): ReactNode {
  const canOperate = useCan("operate");
  const query = useApi<{ items: RuleView[] }>("/alerts/rules");
  const end = useAction((rule: AlertRule) => api.delete(`/alerts/rules/${rule}/silence`), { done: "Silence ended." });
  const columns: Column<RuleView>[] = [
    {
      header: "Rule",
      cell: ({ title, runbookUrl }) => (
        <a href={runbookUrl} className="font-medium underline-offset-2 hover:underline">
          {title}
        </a>
      ),
    },
    { header: "Status", cell: (row) => <Standing {...row} /> },
    {
      header: "Actions",
      kind: "actions",
      cell: ({ rule, title, enabled, silence }) =>
        canOperate &&
        enabled && (
          <Button
            size="small"
            variant="quiet"
            onClick={() => (silence ? end.mutate(rule) : onSilence({ rule, title }))}
          >
            {silence ? "End silence" : "Silence"}
            <span className="sr-only">: {title}</span>
          </Button>
        ),
    },
  ];
  return (
    <Card flush title="Rules">
      <Loaded query={query}>
        {({ items }) => <Table label="Rules" rows={items} rowId={({ rule }) => rule} columns={columns} />}
      </Loaded>
    </Card>
  );
}
