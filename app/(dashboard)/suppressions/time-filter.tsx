"use client";

import type { ReactNode } from "react";
import { Field, Input } from "@/components/ui/field";

/** The day and the time on the reader's clock. */
function partsOf(time: string | null): [day: string, clock: string] {
  const date = new Date(time ?? "");
  if (Number.isNaN(date.getTime())) return ["", ""];
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  return [local.slice(0, -14), local.slice(-13, -8)];
}

/** Two fields, because a single one that shows a day and no time has no value, and would filter nothing. */
export function TimeFilter({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string | null;
  onChange(value: string | null): void;
}): ReactNode {
  const [day, clock] = partsOf(value);
  const set = (nextDay: string, nextClock: string): void =>
    onChange(nextDay ? new Date(`${nextDay}T${nextClock || "00:00"}`).toJSON() : null);
  return (
    <div className="grid grid-cols-[1fr_auto] items-end gap-1 max-sm:col-span-2">
      <Field label={label}>
        <Input type="date" max="9999-12-31" value={day} onChange={({ target }) => set(target.value, clock)} />
      </Field>
      <Input
        type="time"
        aria-label={`Time of day for “${label.toLowerCase().replace("added ", "")}”`}
        disabled={day === ""}
        value={clock}
        onChange={({ target }) => set(day, target.value)}
      />
    </div>
  );
}
