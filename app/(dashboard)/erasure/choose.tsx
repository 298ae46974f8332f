"use client";

import { type ReactNode, useState } from "react";
import { useHasApps } from "@/components/app-filter";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { plural } from "@/components/format";
import { SEARCH_TAKES } from "@/components/search/finder";
import { MatchBadge, nameAccount } from "@/components/search/hits";
import { NOTHING_FOUND, searchFor, useSearch } from "@/components/search/use-search";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Field, Input } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Card } from "@/components/ui/page";
import type { ErasureView } from "@/lib/operations/maintenance/erase";
import type { AccountFound } from "@/lib/operations/support/accounts";
import type { SearchResults } from "@/lib/operations/support/search";
import { Confirm, type Previewed } from "./confirm";

interface Candidate {
  id: string;
  addressMasked: string;
  accounts: AccountFound[];
  badge: ReactNode;
  loose: boolean;
}

/** Everyone whom the search led to, once each. */
function candidatesIn({ people, suppressed = [], messages }: SearchResults): Candidate[] {
  const all: Candidate[] = [
    ...people.map((person) => ({ ...person, badge: <MatchBadge {...person} /> })),
    ...suppressed.map((one) => ({ ...one, accounts: [], loose: false, badge: <Badge>Only suppressed</Badge> })),
    ...messages.map(({ personId, toMasked, reference, loose }) => ({
      id: personId,
      addressMasked: toMasked,
      accounts: [],
      loose,
      badge: (
        <Badge tone={loose ? "warn" : "good"}>
          {loose ? `Only similar: ${reference ?? "a key"}` : "Had this mail"}
        </Badge>
      ),
    })),
  ];
  all.sort((a, b) => Number(a.loose) - Number(b.loose));
  return all.filter(({ id }, index) => all.findIndex((other) => other.id === id) === index);
}

/** An erasure needs the whole account id. One that is masked is known only if it was typed. */
const erasable = (accounts: AccountFound[], text: string): AccountFound[] =>
  accounts.flatMap((one) => (one.isText ? { ...one, accountId: text } : one.masked ? [] : one));

const countFor = (whom: Previewed["whom"]): Promise<ErasureView> => api.post("/erasures", { ...whom, dryRun: true });

async function previewAddress(personId: string, hasApps: boolean): Promise<Previewed> {
  const whom = await api.post<{ address: string }>(`/people/${personId}/reveal`);
  const { people } = await searchFor(whom.address).queryFn();
  const accounts = people.find(({ id }) => id === personId)?.accounts ?? [];
  return { whom, whose: accounts.map((one) => nameAccount(one, hasApps)), counts: await countFor(whom) };
}

async function previewAccount({ id, app, accountId }: AccountFound): Promise<Previewed> {
  const { people } = await searchFor(accountId).queryFn();
  const theirs = people.filter(({ accounts }) => accounts.some((one) => one.id === id));
  const whom = { accountId, app };
  return { whom, whose: theirs.map(({ addressMasked }) => addressMasked), counts: await countFor(whom) };
}

function Choice({ label, onPick, children }: { label: string; onPick(): void; children: ReactNode }): ReactNode {
  return (
    <div className="flex items-center justify-between gap-3">
      <span className="wrap-anywhere min-w-0">{children}</span>
      <Button size="small" className="shrink-0" onClick={onPick}>
        {label}
      </Button>
    </div>
  );
}

export function Choose(): ReactNode {
  const hasApps = useHasApps();
  const [typed, setTyped] = useState("");
  const [erased, setErased] = useState<ErasureView>();
  const { found, error, searching } = useSearch(typed.trim());
  const preview = useAction(
    (picked: string | AccountFound) =>
      typeof picked === "string" ? previewAddress(picked, hasApps) : previewAccount(picked),
    { onDone: () => setErased(undefined) },
  );
  const finish = (counts: ErasureView): void => {
    setErased(counts);
    setTyped("");
    preview.reset();
  };
  const candidates = found ? candidatesIn(found) : [];
  return (
    <Card className="max-w-2xl">
      <Field label="Find them" hint={SEARCH_TAKES} error={error?.message}>
        <Input autoComplete="off" maxLength={500} value={typed} onChange={({ target }) => setTyped(target.value)} />
      </Field>
      <ul className="divide-y rounded-md border empty:hidden">
        {candidates.map(({ id, addressMasked, accounts, badge }) => (
          <li key={id} className="grid gap-2 p-3">
            <Choice label="Erase this address…" onPick={() => preview.mutate(id)}>
              <span className="font-medium">{addressMasked}</span> {badge}
            </Choice>
            {erasable(accounts, typed.trim()).map((account) => (
              <Choice key={account.id} label="Erase this account…" onPick={() => preview.mutate(account)}>
                <span className="text-muted">{nameAccount(account, hasApps)}</span>
              </Choice>
            ))}
          </li>
        ))}
      </ul>
      <p role="status" className="text-muted empty:hidden">
        {searching ? "Searching…" : found && candidates.length === 0 && NOTHING_FOUND}
      </p>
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
