"use client";

import type { ReactNode } from "react";
import type { Streams } from "@/lib/reports/streams";
import { AppFilter } from "../app-filter";
import { useApi } from "../data/hooks";
import { useInstallation } from "../shell/installation";
import { Select } from "../ui/field";
import { entriesOf } from "../words";

type Chosen = Partial<Record<"stream" | "template" | "provider", string | null>>;

/** Narrows a page to one app, stream, template or provider. */
export function MailFilters({ filter, onChange }: { filter: Chosen; onChange(change: Chosen): void }): ReactNode {
  const { streams, providers } = useInstallation();
  const templates =
    useApi<Streams>("/streams", undefined, { every: false }).data?.templates.map(({ name }) => name) ?? [];
  return (
    <>
      <AppFilter />
      {entriesOf({ stream: streams, template: templates, provider: providers }).map(([name, options]) => (
        <Select
          key={name}
          aria-label={`Filter by ${name}`}
          value={filter[name] ?? ""}
          onChange={({ target }) => onChange({ [name]: target.value || null })}
        >
          <option value="">Any {name}</option>
          {[...new Set(options.concat(filter[name] ?? []))].map((option) => (
            <option key={option}>{option}</option>
          ))}
        </Select>
      ))}
    </>
  );
}
