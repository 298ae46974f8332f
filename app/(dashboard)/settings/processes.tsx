import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { Ago } from "@/components/ui/time";
import type { SettingsView } from "@/lib/operations/settings/processes";

type Process = SettingsView["processes"][number];

export function Processes({ process, processes }: SettingsView): ReactNode {
  const ownDigest = processes.find(({ id }) => id === process)?.digest;
  const columns: Column<Process>[] = [
    {
      header: "Process",
      cell: ({ id, error }) => (
        <div className="wrap-anywhere">
          <span className="font-medium">{id}</span>{" "}
          {id === process && <span className="text-muted">serves this page</span>}
          {error && <p className="max-w-3xl whitespace-pre-wrap text-bad text-xs">{error}</p>}
        </div>
      ),
    },
    {
      header: "Its settings",
      cell: ({ digest, error }) => {
        if (error) return <Badge tone="bad">Refused its files</Badge>;
        return digest === ownDigest ? <Badge tone="good">As below</Badge> : <Badge tone="warn">Differs</Badge>;
      },
    },
    { header: "Digest", from: "md", cell: ({ digest }) => <code className="text-muted">{digest}</code> },
    { header: "Loaded", from: "sm", cell: ({ loadedAt }) => <Ago time={loadedAt} /> },
  ];
  return (
    <Card flush title="Processes" description="One that refuses its files keeps the settings that it had.">
      <Table label="Processes" rows={processes} rowId={({ id }) => id} columns={columns} />
    </Card>
  );
}
