"use client";

import { X } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { SOURCES } from "@/components/causes";
import { Button } from "@/components/ui/button";
import { Field, Input, Select } from "@/components/ui/field";
import { FoldedFilters } from "@/components/ui/folded-filters";
import { reasonOptions } from "./entry-dialogs";
import { TimeFilter } from "./time-filter";

const PARSERS = {
  domain: parseAsString,
  diagnostic: parseAsString,
  reason: parseAsString,
  source: parseAsString,
  since: parseAsString,
  until: parseAsString,
};

export const useUrlFilter = () => useQueryStates(PARSERS);

/** Applies on Enter or on leaving the field, as half an address or a domain matches nothing. */
function TextFilter({
  label,
  value,
  placeholder,
  onChange,
}: {
  label: string;
  value: string | null;
  placeholder: string;
  onChange(value: string | null): void;
}): ReactNode {
  const apply = ({ value }: HTMLInputElement): void => onChange(value.trim() || null);
  return (
    <Field label={label}>
      <Input
        key={value}
        defaultValue={value ?? ""}
        placeholder={placeholder}
        autoComplete="off"
        onBlur={(event) => apply(event.currentTarget)}
        onKeyDown={(event) => event.key === "Enter" && apply(event.currentTarget)}
      />
    </Field>
  );
}

/** The address stays out of the URL, which browsers and proxies keep. */
export function Filters({
  address,
  onAddress,
}: {
  address: string | null;
  onAddress(address: string | null): void;
}): ReactNode {
  const [filter, setFilter] = useUrlFilter();
  const setPlace = (text: string | null): void => {
    const isAddress = text !== null && text.indexOf("@") > 0;
    onAddress(isAddress ? text : null);
    void setFilter({ domain: isAddress ? null : text });
  };
  const clear = (): void => {
    onAddress(null);
    void setFilter(null);
  };
  return (
    <FoldedFilters filter={{ ...filter, address }}>
      <search className="grid grid-cols-2 items-end gap-3 text-xs lg:grid-cols-4 sm:[&_input]:text-sm sm:[&_select]:text-sm">
        <TextFilter
          label="Address or domain"
          placeholder="example.com"
          value={address ?? filter.domain}
          onChange={setPlace}
        />
        <TextFilter
          label="Diagnostic holds"
          placeholder="5.1.1"
          value={filter.diagnostic}
          onChange={(diagnostic) => setFilter({ diagnostic })}
        />
        <Field label="Reason">
          <Select value={filter.reason ?? ""} onChange={(event) => setFilter({ reason: event.target.value || null })}>
            <option value="">Any</option>
            {reasonOptions}
          </Select>
        </Field>
        <Field label="Source">
          <Select value={filter.source ?? ""} onChange={(event) => setFilter({ source: event.target.value || null })}>
            <option value="">Any</option>
            {Object.entries(SOURCES).map(([source, label]) => (
              <option key={source} value={source}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
        <TimeFilter label="Added since" value={filter.since} onChange={(since) => setFilter({ since })} />
        <TimeFilter label="Added before" value={filter.until} onChange={(until) => setFilter({ until })} />
        <Button
          variant="quiet"
          className="justify-self-start text-sm max-md:disabled:hidden"
          disabled={!address && !Object.values(filter).some(Boolean)}
          onClick={clear}
        >
          <X /> Clear
        </Button>
      </search>
    </FoldedFilters>
  );
}
