"use client";

import { Download, Plus, ShieldBan, Upload } from "lucide-react";
import Link from "next/link";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { SOURCES } from "@/components/causes";
import { api, withParams } from "@/components/data/api";
import { useAction, useList, useTicks } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { useCan } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Breakable } from "@/components/ui/links";
import { Menu } from "@/components/ui/menu";
import { Card, Empty, Page } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Tabs } from "@/components/ui/tabs";
import { Ago } from "@/components/ui/time";
import type { SuppressionView } from "@/lib/ledger/suppressions/suppression-view";
import { BulkLift, BulkLiftStatus } from "./bulk-lift";
import { AddSuppression, LiftSuppression } from "./entry-dialogs";
import { Filters, useUrlFilter } from "./filters";
import { ImportSuppressions } from "./import-dialog";
import { Imports } from "./imports";
import { REASONS } from "./words";

const STATES = [
  {
    value: "standing",
    label: "Suppressed",
    empty: "An address is added when its mailbox is gone, its owner complains or unsubscribes, or you add it.",
  },
  {
    value: "observed",
    label: "Observed",
    empty: "A stream set to suppression: observe records here what it would have suppressed, and blocks nothing.",
  },
  { value: "lifted", label: "Lifted", empty: "Lifted entries stay here, with what each provider answered." },
] as const;

const TABS = [...STATES, { value: "imports", label: "Imports" }] as const;

function Cause({ source, messageId, diagnostic, causes }: SuppressionView): ReactNode {
  return (
    <div className="max-w-sm">
      {messageId ? (
        <Link href={`/messages/${messageId}`} className="link">
          {SOURCES[source]}
        </Link>
      ) : (
        SOURCES[source]
      )}
      {diagnostic && (
        <p title={diagnostic} className="wrap-anywhere line-clamp-1 text-muted text-xs">
          {diagnostic}
        </p>
      )}
      {causes.length > 1 && (
        <p className="text-muted text-xs">
          Also:{" "}
          {causes
            .slice(1)
            .map((cause) =>
              (cause.reason === "manual" ? SOURCES[cause.source] : REASONS[cause.reason].label).toLowerCase(),
            )
            .join(", ")}
        </p>
      )}
    </div>
  );
}

function AtProviders({ providerLifts, liftingAtProviders }: SuppressionView): ReactNode {
  const kept = providerLifts.filter(({ lifted }) => !lifted);
  if (!liftingAtProviders && providerLifts.length === 0) return <span className="text-muted">No list was changed</span>;
  return (
    <div className="max-w-xs">
      {liftingAtProviders ? (
        <Badge tone="accent">Asking</Badge>
      ) : kept.length > 0 ? (
        <Badge tone="warn">Still listed</Badge>
      ) : (
        <Badge tone="good">Lifted</Badge>
      )}
      {kept.map(({ provider, why }) => (
        <p key={provider} className="wrap-anywhere text-muted text-xs">
          {provider}: {why}
        </p>
      ))}
    </div>
  );
}

function useColumns(isLifted: boolean, onLift: (entry: SuppressionView) => void): Column<SuppressionView>[] {
  const [canSupport, isAdmin] = [useCan("support"), useCan("admin")];
  const [revealed, setRevealed] = useState<Record<string, string>>({});
  const reveal = useAction(
    async (id: string) => ({ [id]: (await api.post<{ address: string }>(`/suppressions/${id}/reveal`)).address }),
    {
      onDone: (address) => setRevealed({ ...revealed, ...address }),
    },
  );
  const actions: Column<SuppressionView> = {
    header: "Actions",
    kind: "actions",
    cell: (entry) => (
      <Menu
        label={`Actions for ${entry.addressMasked}`}
        items={[
          ...(!entry.liftedAt && (isAdmin || entry.reason !== "complaint")
            ? [{ label: "Lift", onSelect: () => onLift(entry) }]
            : []),
          { label: "Reveal the address", onSelect: () => reveal.mutate(entry.id) },
        ]}
      />
    ),
  };
  return [
    {
      header: "Address",
      cell: ({ id, addressMasked }) => (
        <span className="wrap-anywhere font-medium">
          <Breakable>{revealed[id] ?? addressMasked}</Breakable>
        </span>
      ),
    },
    { header: "Reason", cell: ({ reason }) => <Badge tone={REASONS[reason].tone}>{REASONS[reason].label}</Badge> },
    { header: "Stream", from: "lg", cell: ({ stream }) => stream ?? <span className="text-muted">All</span> },
    { header: "Cause", from: "md", cell: (entry) => <Cause {...entry} /> },
    ...(isLifted ? [{ header: "At providers", cell: (entry: SuppressionView) => <AtProviders {...entry} /> }] : []),
    {
      header: isLifted ? "Lifted" : "Added",
      from: "sm",
      cell: ({ createdAt, liftedAt }) => (
        <span className="text-muted">
          <Ago time={liftedAt ?? createdAt} />
        </span>
      ),
    },
    ...(canSupport ? [actions] : []),
  ];
}

export function SuppressionsPage(): ReactNode {
  const [canSupport, canOperate, isAdmin] = [useCan("support"), useCan("operate"), useCan("admin")];
  const [state, setState] = useQueryState(
    "state",
    parseAsStringLiteral(TABS.map(({ value }) => value)).withDefault("standing"),
  );
  const [bulkLiftId, setBulkLiftId] = useQueryState("lift");
  const [inUrl] = useUrlFilter();
  const [address, setAddress] = useState<string | null>(null);
  const [dialog, setDialog] = useState<"add" | "import" | "bulk" | SuppressionView>();
  const close = (): void => setDialog(undefined);

  const filter = Object.fromEntries(Object.entries({ ...inUrl, address }).filter(([, value]) => value));
  const isFiltered = Object.keys(filter).length > 0;
  const ticks = useTicks({ ...filter, state, bulkLiftId });
  const list = useList<SuppressionView>(
    "/suppressions",
    { ...filter, state },
    { every: ticks.ids.size > 0 ? false : undefined, enabled: state !== "imports" },
  );
  const columns = useColumns(state === "lifted", setDialog);
  const canBulkLift = canOperate && state === "standing";

  const actions = (
    <>
      {isAdmin && (
        <Button asChild>
          <a href={withParams("/api/v1/suppressions/export", state === "imports" ? {} : { ...filter, state })} download>
            <Download /> {isFiltered && state !== "imports" ? "Export these" : "Export"}
          </a>
        </Button>
      )}
      {canOperate && (
        <Button onClick={() => setDialog("import")}>
          <Upload /> Import
        </Button>
      )}
      {canSupport && (
        <Button variant="primary" onClick={() => setDialog("add")}>
          <Plus /> Suppress
        </Button>
      )}
    </>
  );
  const empty = (
    <Empty icon={ShieldBan} title={isFiltered ? "No entry matches" : "Nothing here"}>
      {!isFiltered && STATES.find(({ value }) => value === state)?.empty}
    </Empty>
  );
  return (
    <Page
      title="Suppressions"
      description="Addresses that are not mailed, each with its cause. The list is checked before every attempt."
      actions={actions}
    >
      {bulkLiftId && <BulkLiftStatus id={bulkLiftId} onDismiss={() => setBulkLiftId(null)} />}
      {state !== "imports" && <Filters address={address} onAddress={setAddress} />}
      <div className="flex flex-wrap items-center justify-between gap-3">
        <Tabs label="State" tabs={TABS} value={state} onChange={(value) => setState(value)} />
        {canBulkLift && (isFiltered || ticks.ids.size > 0) && (
          <Button onClick={() => setDialog("bulk")}>
            {ticks.ids.size > 0
              ? `Lift ${plural(ticks.ids.size, "ticked entry", "ticked entries")}`
              : "Lift everything that matches"}
          </Button>
        )}
      </div>
      {state === "imports" ? (
        <Imports onUndone={setBulkLiftId} />
      ) : (
        <Card flush>
          <ListTable
            label="Suppressions"
            list={list}
            columns={columns}
            empty={empty}
            ticks={canBulkLift ? ticks : undefined}
          />
        </Card>
      )}
      {dialog === "add" && <AddSuppression onClose={close} />}
      {dialog === "import" && <ImportSuppressions onClose={close} />}
      {dialog === "bulk" && (
        <BulkLift
          title="Lift in bulk"
          description="Only the causes that match are lifted: here at once, then at each provider."
          path="/bulk-lifts"
          filter={ticks.ids.size > 0 ? { ...filter, ids: [...ticks.ids] } : filter}
          onStarted={setBulkLiftId}
          onClose={close}
        />
      )}
      {typeof dialog === "object" && <LiftSuppression entry={dialog} onClose={close} />}
    </Page>
  );
}
