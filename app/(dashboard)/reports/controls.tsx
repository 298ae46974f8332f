"use client";

import { type ReactNode, useState } from "react";
import { useHasApps } from "@/components/app-filter";
import { MailFilters } from "@/components/messages/mail-filters";
import { Input, Select } from "@/components/ui/field";
import { addDays } from "@/lib/base/days";
import { GROUPINGS, type Grouping } from "@/lib/reports/volume-columns";
import { type Choices, type Choose, isDay, presetsFor, useOwnZone } from "./choices";

interface Props {
  choices: Choices;
  choose: Choose;
}

/** It keeps what is typed until that is a whole day, and follows the URL otherwise. */
function DayInput({ label, day, onChange }: { label: string; day: string; onChange(day: string): void }): ReactNode {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <Input
      type="date"
      aria-label={label}
      value={typed ?? day}
      onBlur={() => setTyped(null)}
      onChange={({ target }) => {
        setTyped(target.value);
        if (isDay(target.value)) onChange(target.value);
      }}
    />
  );
}

export function Controls({ choices: { range, today, timeZone, filter }, choose }: Props): ReactNode {
  const presets = presetsFor(today);
  const [preset = ""] =
    Object.entries(presets).find(([, { from, through }]) => from === range.from && through === range.through) ?? [];
  const zones = new Set([useOwnZone() ?? timeZone, "UTC", timeZone, ...Intl.supportedValuesOf("timeZone")]);
  return (
    <div className="flex flex-wrap items-center gap-2">
      <Select aria-label="Range" value={preset} onChange={({ target }) => choose({ ...presets[target.value] })}>
        {!preset && <option value="">These days</option>}
        {Object.keys(presets).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </Select>
      <DayInput
        label="From"
        day={range.from}
        onChange={(from) => choose({ from, through: from <= range.through ? range.through : addDays(from, 6) })}
      />
      <DayInput label="Through" day={range.through} onChange={(through) => choose({ from: range.from, through })} />
      <Select
        aria-label="Time zone"
        className="max-w-40"
        value={timeZone}
        onChange={({ target }) => choose({ timeZone: target.value })}
      >
        {[...zones].map((zone) => (
          <option key={zone}>{zone}</option>
        ))}
      </Select>
      <MailFilters filter={filter} onChange={choose} />
    </div>
  );
}

export function GroupBy({ choices: { by }, choose }: Props): ReactNode {
  const hasApps = useHasApps();
  const offered = GROUPINGS.filter((name) => name !== "app" || hasApps || by.includes(name));
  const named = (value: string): Grouping | null => GROUPINGS.find((name) => name === value) ?? null;
  return (
    <>
      <Select aria-label="Group by" value={by[0]} onChange={({ target }) => choose({ by: named(target.value) })}>
        {offered.map((name) => (
          <option key={name} value={name}>
            By {name}
          </option>
        ))}
      </Select>
      <Select
        aria-label="Then by"
        value={by[1] ?? ""}
        onChange={({ target }) => choose({ thenBy: named(target.value) })}
      >
        <option value="">and nothing else</option>
        {offered
          .filter((name) => name !== by[0])
          .map((name) => (
            <option key={name} value={name}>
              and by {name}
            </option>
          ))}
      </Select>
    </>
  );
}
