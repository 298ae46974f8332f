"use client";

import { Eraser } from "lucide-react";
import { type ReactNode, useState } from "react";
import { AppSelect, useHasApps } from "@/components/app-filter";
import { api } from "@/components/data/api";
import { useAction, useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { formatCount, plural } from "@/components/format";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox, Field, Input, Select } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Card, Empty, Facts, Page } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Ago } from "@/components/ui/time";
import type { AuditView } from "@/lib/access/audit-log";
import type { ErasureView } from "@/lib/operations/maintenance/erase";
import { DEFAULT_APP } from "@/lib/policy/apps";

const WAYS = {
  address: { label: "Address", takes: "All mail to this address goes, whatever its account." },
  accountId: {
    label: "Account id",
    takes:
      "The account's mail goes, and finished mail with no account to an address that it verified or had notices at. Other accounts keep theirs.",
  },
};

type Way = keyof typeof WAYS;

interface Previewed {
  way: Way;
  who: string;
  app: string | undefined;
  counts: ErasureView;
}

function Confirm({
  previewed: { way, who, app, counts },
  onErased,
  onClose,
}: {
  previewed: Previewed;
  onErased(counts: ErasureView): void;
  onClose(): void;
}): ReactNode {
  const erase = useAction(() => api.post<ErasureView>("/erasures", { [way]: who, app }), {
    inline: true,
    onDone: onErased,
  });
  const isEmpty = Object.values(counts).every((count) => count === 0);
  return (
    <FormDialog
      title="Erase this person?"
      description="Their notes go too, and mail that is still waiting is never sent. Mail to them that had copies loses its content, so the copies cannot be sent. Where they were only copied, the others' mail still goes."
      submit="Erase for good"
      variant="danger"
      action={erase}
      onSubmit={() => erase.mutate()}
      onClose={onClose}
    >
      <Facts
        facts={{
          [WAYS[way].label]: <code>{who}</code>,
          App: app,
          Messages: formatCount(counts.messages),
          Verifications: formatCount(counts.verifications),
          "Others' mail that stops": formatCount(counts.stops),
          Suppressions: counts.suppressions > 0 ? `${formatCount(counts.suppressions)}, kept as a hash alone` : "0",
        }}
      />
      {isEmpty && <Notice tone="warn">The ledger holds no mail for this. Check the spelling.</Notice>}
      <Checkbox required>I understand that this cannot be undone</Checkbox>
    </FormDialog>
  );
}

function EraseForm(): ReactNode {
  const [way, setWay] = useState<Way>("address");
  const [who, setWho] = useState("");
  const [app, setApp] = useState(DEFAULT_APP);
  const asksApp = useHasApps() && way === "accountId";
  const [erased, setErased] = useState<ErasureView>();
  const preview = useAction(
    async (asked: Omit<Previewed, "counts">): Promise<Previewed> => ({
      ...asked,
      counts: await api.post<ErasureView>("/erasures", { [asked.way]: asked.who, app: asked.app, dryRun: true }),
    }),
    { inline: true, onDone: () => setErased(undefined) },
  );
  const finish = (counts: ErasureView): void => {
    setErased(counts);
    setWho("");
    preview.reset();
  };
  return (
    <Card className="max-w-2xl">
      <form
        className="grid items-start gap-3 sm:grid-cols-[10rem_1fr]"
        onSubmit={(event) => {
          event.preventDefault();
          preview.mutate({ way, who: who.trim(), app: asksApp ? app : undefined });
        }}
      >
        <Field label="Find by">
          <Select value={way} onChange={({ target }) => setWay(target.value as Way)}>
            {Object.entries(WAYS).map(([value, { label }]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
        <Field label={WAYS[way].label} hint={WAYS[way].takes} error={preview.error?.message}>
          <Input required autoComplete="off" value={who} onChange={({ target }) => setWho(target.value)} />
        </Field>
        {asksApp && (
          <Field label="App">
            <AppSelect value={app} onChange={({ target }) => setApp(target.value)} />
          </Field>
        )}
        <Button
          type="submit"
          variant="primary"
          busy={preview.isPending}
          className="self-end justify-self-start sm:col-start-2"
        >
          Preview
        </Button>
      </form>
      {erased && (
        <Notice tone="good">
          Erased {plural(erased.messages, "message")} and {plural(erased.verifications, "verification")}. Backups and
          the providers' own records are yours to clear.
        </Notice>
      )}
      {preview.data && <Confirm previewed={preview.data} onErased={finish} onClose={preview.reset} />}
    </Card>
  );
}

const EARLIER: Column<AuditView>[] = [
  { header: "When", cell: ({ createdAt }) => <Ago time={createdAt} /> },
  { header: "By", cell: ({ actorName }) => <span className="wrap-anywhere">{actorName}</span> },
  { header: "Found by", from: "sm", cell: ({ detail }) => WAYS[detail?.by as Way]?.label },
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
      description="Removes their mail, verifications and notes for good. A suppression stays as a hash, so that the address is still not mailed."
    >
      {useCan("admin") ? <EraseForm /> : <Notice>Only an admin can erase a person.</Notice>}
      <EarlierErasures />
    </Page>
  );
}
