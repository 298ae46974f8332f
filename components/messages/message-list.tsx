"use client";

import { ChevronDown } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ListedMessage } from "@/lib/ledger/messages/views";
import type { BulkActionView } from "@/lib/operations/review/bulk";
import type { Offered } from "@/lib/operations/review/offers";
import { useApi, useList, useTicks } from "../data/hooks";
import { ListTable } from "../data/loaded";
import { plural } from "../format";
import { useCan } from "../shell/viewer";
import { Button } from "../ui/button";
import { Menu } from "../ui/menu";
import { Card } from "../ui/page";
import type { Column } from "../ui/table";
import { BulkDialog, type BulkFilter, BulkProgress } from "./bulk-dialog";
import { useMessageActions } from "./message-actions";
import { useVerbs, VERBS, type Verb } from "./verbs";

function RunningActions(): ReactNode {
  const running = useApi<{ items: BulkActionView[] }>("/bulk-actions").data?.items ?? [];
  return running.map((bulk) => (
    <div key={bulk.id} className="border-b px-4 py-3">
      <BulkProgress bulk={bulk} />
    </div>
  ));
}

interface MessageListProps {
  filter: Record<string, string>;
  /** How many match, in words. */
  total: string | undefined;
  columns: readonly Column<ListedMessage>[];
  empty: ReactNode;
}

/** A row for each address that matches a filter, with every action on one row, on ticked rows, or on all that match. */
export function MessageList({ filter, total, columns, empty }: MessageListProps): ReactNode {
  const canOperate = useCan("operate");
  const verbs = useVerbs();
  const ticks = useTicks(filter);
  const ticked = ticks.ids.size;
  const list = useList<Offered<ListedMessage>>(
    "/messages",
    { ...filter, actions: true, perAddress: true },
    { every: ticked > 0 ? false : undefined },
  );
  const { buttonsFor, dialog } = useMessageActions(true);
  const [bulk, setBulk] = useState<{ verb: Verb; filter: BulkFilter; withoutCopies?: true } | null>(null);

  // The filter goes with the ticks, so that a row which someone else has dealt with meanwhile no longer matches.
  const ask = (verb: Verb): void =>
    setBulk(ticked > 0 ? { verb, filter: { ...filter, ids: [...ticks.ids] }, withoutCopies: true } : { verb, filter });
  const untick = (): void => ticks.set(new Set());
  const scope = ticked > 0 ? "Act on ticked rows" : "Act on all that match";
  const canAct = canOperate && Boolean(list.data?.length) && (ticked > 0 || Object.keys(filter).length > 0);

  return (
    <Card flush>
      <div className="flex min-h-12 flex-wrap items-center gap-2 border-b px-4 py-2">
        <p role="status" className="mr-auto font-medium">
          {ticked > 0 ? (
            <>
              {plural(ticked, "email")} ticked <span className="font-normal text-muted">· refresh is paused</span>
            </>
          ) : (
            total
          )}
        </p>
        {ticked > 0 && (
          <Button size="small" variant="quiet" onClick={untick}>
            Clear
          </Button>
        )}
        {canAct && (
          <Menu
            label={scope}
            trigger={
              <Button size="small" variant={ticked > 0 ? "primary" : "plain"}>
                {scope} <ChevronDown />
              </Button>
            }
            items={verbs.map((verb) => ({ label: VERBS[verb].label, onSelect: () => ask(verb) }))}
          />
        )}
      </div>
      <RunningActions />
      <ListTable
        label="Messages"
        list={list}
        columns={[...columns, { header: "Actions", kind: "actions", cell: buttonsFor }]}
        ticks={canOperate ? ticks : undefined}
        empty={empty}
      />
      {dialog}
      {bulk && <BulkDialog {...bulk} onStarted={untick} onClose={() => setBulk(null)} />}
    </Card>
  );
}
