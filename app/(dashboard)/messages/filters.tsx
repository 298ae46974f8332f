"use client";

import { X } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { formatMoment } from "@/components/format";
import { MailFilters } from "@/components/messages/mail-filters";
import { Button } from "@/components/ui/button";
import { Input, Select } from "@/components/ui/field";
import { FoldedFilters } from "@/components/ui/folded-filters";
import { entriesOf } from "@/components/words";

/** The filters of `GET /messages` that have no control of their own. They come by a link, and show as chips. */
const CHIPS = {
  reason: "Reason",
  statusClass: "Status class",
  domain: "Domain",
  fate: "Outcome",
  sender: "From",
  senderDomain: "From the domain",
  senderHeld: "Sender refused",
  heldUpBy: "Held up by",
  sent: "Sent",
  without: "With no",
  due: "Due now",
  accountId: "Account",
  idempotencyKey: "Key",
  changedSince: "Changed since",
  until: "Before",
  inDoubt: "May have been sent",
  canary: "Canary",
  possibleDuplicate: "Possible duplicate",
};

const TYPED = { reference: "Exact reference", tag: "Tag name:value" };

type Name = keyof typeof CHIPS | keyof typeof TYPED | "app" | "state" | "stream" | "template" | "provider" | "since";
export type Filter = Partial<Record<Name, string>>;
type SetFilter = (change: Partial<Record<Name, string | null>>) => void;

const NAMES = [...Object.keys(CHIPS), ...Object.keys(TYPED), "app", "state", "stream", "template", "provider", "since"];
const PARSERS = Object.fromEntries(NAMES.map((name) => [name, parseAsString]));

export function useFilter(): [Filter, SetFilter] {
  const [values, set] = useQueryStates(PARSERS);
  return [Object.fromEntries(Object.entries(values).filter(([, value]) => value)), set];
}

const HOURS_BACK = { "Last hour": 1, "Last 24 hours": 24, "Last 7 days": 168, "Last 30 days": 720 };

const readable = (value: string): string =>
  /^\d{4}-\d\d-\d\dT/.test(value) ? formatMoment(value, "short") : value.replaceAll("_", " ").replaceAll(",", ", ");

export function Filters({ filter, onChange }: { filter: Filter; onChange: SetFilter }): ReactNode {
  const goBack = (hours: number): void =>
    onChange({ since: hours ? new Date(Date.now() - hours * 3_600_000).toISOString() : null });
  return (
    <FoldedFilters filter={filter}>
      <div className="flex flex-wrap items-center gap-2">
        {entriesOf(TYPED).map(([name, placeholder]) => (
          <Input
            key={`${name} ${filter[name]}`}
            aria-label={`Filter by ${name}`}
            placeholder={placeholder}
            autoComplete="off"
            className="w-40"
            defaultValue={filter[name]}
            onBlur={({ target }) => onChange({ [name]: target.value.trim() || null })}
            onKeyDown={({ key, currentTarget }) =>
              key === "Enter" && onChange({ [name]: currentTarget.value.trim() || null })
            }
          />
        ))}
        <MailFilters filter={filter} onChange={onChange} />
        <Select
          aria-label="Filter by time"
          value={filter.since ?? 0}
          onChange={({ target }) => goBack(Number(target.value))}
        >
          <option value={0}>Any time</option>
          {filter.since && <option value={filter.since}>Since {readable(filter.since)}</option>}
          {Object.entries(HOURS_BACK).map(([label, hours]) => (
            <option key={label} value={hours}>
              {label}
            </option>
          ))}
        </Select>
        {entriesOf(CHIPS)
          .filter(([name]) => filter[name])
          .map(([name, label]) => (
            <Button key={name} className="max-w-full" onClick={() => onChange({ [name]: null })}>
              <span className="sr-only">Remove the filter</span>
              <span className="font-normal text-muted">{label}</span>
              <span className="truncate">{readable(filter[name] ?? "")}</span>
              <X />
            </Button>
          ))}
      </div>
    </FoldedFilters>
  );
}
