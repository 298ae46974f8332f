"use client";

import { X } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { Button } from "@/components/ui/button";
import { Field, Input, Select } from "@/components/ui/field";
import { FoldedFilters } from "@/components/ui/folded-filters";
import type { ActorView } from "@/lib/access/audit-log";
import type { SearchResults } from "@/lib/operations/support/search";
import { KINDS } from "./words";

const PARSERS = {
  action: parseAsString,
  actorId: parseAsString,
  subjectId: parseAsString,
  personId: parseAsString,
  bulkActionId: parseAsString,
  since: parseAsString,
  until: parseAsString,
};

export const useFilter = () => useQueryStates(PARSERS);

/** The start of a day on the reader's clock, or of the one after it. */
function startOf(day: string, daysLater = 0): string | null {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.getFullYear() >= 1970 && date.getFullYear() < 9999 ? date.toISOString() : null;
}

/** Sweden writes a date as a date field wants it. */
const dayOf = (time: string | null, lessMs = 0): string =>
  time ? new Date(Date.parse(time) - lessMs).toLocaleDateString("sv") : "";

/** The address goes to search in a body, and only its hash reaches the URL. */
function Recipient({ onFound }: { onFound(personId: string): void }): ReactNode {
  const find = useAction(
    async (text: string) => {
      const { people, suppressed } = await api.post<SearchResults>("/search", { text });
      return (people.find(({ loose }) => !loose) ?? suppressed?.[0])?.id ?? null;
    },
    { onDone: (id) => id && onFound(id) },
  );
  return (
    <form
      className="max-lg:col-span-2"
      onSubmit={(event) => {
        event.preventDefault();
        find.mutate(String(new FormData(event.currentTarget).get("text")));
      }}
    >
      <Field
        label="To whom"
        error={find.data === null ? "No recipient has exactly this address or account." : undefined}
      >
        <Input name="text" type="search" placeholder="An address, then Enter" autoComplete="off" required />
      </Field>
    </form>
  );
}

function Fields(): ReactNode {
  const [filter, setFilter] = useFilter();
  const actors = useApi<{ items: ActorView[] }>("/audit/actors", undefined, { every: false }).data?.items ?? [];
  const narrowed =
    (filter.personId && "One recipient") ??
    (filter.bulkActionId && "One bulk action") ??
    (filter.subjectId && "One subject");
  return (
    <div className="grid grid-cols-2 items-start gap-3 lg:grid-cols-5">
      <Field label="Who">
        <Select value={filter.actorId ?? ""} onChange={({ target }) => setFilter({ actorId: target.value || null })}>
          <option value="">Anyone</option>
          {actors.map(({ actorId, actorKind, actorName, actorTag }) => (
            <option key={actorId + actorName} value={actorId}>
              {actorName}
              {actorTag ? ` (${actorTag})` : actorKind === "key" && " (key)"}
            </option>
          ))}
        </Select>
      </Field>
      <Field label="Did what">
        <Select value={filter.action ?? ""} onChange={({ target }) => setFilter({ action: target.value || null })}>
          <option value="">Anything</option>
          {Object.entries(KINDS).map(([kind, [label, deeds]]) => (
            <optgroup key={kind} label={label}>
              <option value={`${kind}.`}>{label}: any</option>
              {Object.entries(deeds).map(([verb, deed]) => (
                <option key={verb} value={`${kind}.${verb}`}>
                  {deed}
                </option>
              ))}
            </optgroup>
          ))}
        </Select>
      </Field>
      {narrowed ? (
        <Button
          className="self-end max-lg:col-span-2"
          onClick={() => setFilter({ personId: null, bulkActionId: null, subjectId: null })}
        >
          <span className="sr-only">Remove the filter</span> {narrowed} <X />
        </Button>
      ) : (
        <Recipient onFound={(personId) => setFilter({ personId })} />
      )}
      <Field label="From">
        <Input
          type="date"
          defaultValue={dayOf(filter.since)}
          onChange={({ target }) => setFilter({ since: startOf(target.value) })}
        />
      </Field>
      <Field label="Through">
        <Input
          type="date"
          defaultValue={dayOf(filter.until, 1)}
          onChange={({ target }) => setFilter({ until: startOf(target.value, 1) })}
        />
      </Field>
    </div>
  );
}

export function Filters(): ReactNode {
  return (
    <FoldedFilters filter={useFilter()[0]}>
      <Fields />
    </FoldedFilters>
  );
}
