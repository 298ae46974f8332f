"use client";

import { clsx } from "clsx";
import type { ReactNode } from "react";
import { formatCount } from "../format";

export interface Tab<Value> {
  value: Value;
  label: string;
  count?: number | string;
}

interface TabsProps<Value> {
  label: string;
  tabs: readonly Tab<Value>[];
  value: Value;
  onChange: (value: NoInfer<Value>) => void;
}

/** One choice of a few, usually kept in the URL. They are toggle buttons, as each filters the same view. */
export function Tabs<Value extends string | null>({ label, tabs, value, onChange }: TabsProps<Value>): ReactNode {
  return (
    <fieldset aria-label={label} className="flex w-fit min-w-0 max-w-full flex-wrap gap-0.5 rounded-lg bg-sunken p-0.5">
      {tabs.map((tab) => (
        <button
          key={tab.label}
          type="button"
          aria-pressed={tab.value === value}
          onClick={() => onChange(tab.value)}
          className={clsx(
            "flex h-11 sm:h-7 min-w-11 sm:min-w-0 justify-center items-center gap-1.5 whitespace-nowrap rounded-md px-2.5 font-medium",
            tab.value === value
              ? "bg-surface shadow-xs ring-1 ring-line dark:ring-line-strong"
              : "text-muted hover:text-ink",
          )}
        >
          {tab.label}{" "}
          {tab.count !== undefined && (
            <span className="font-normal text-muted text-xs tabular-nums">
              {typeof tab.count === "number" ? formatCount(tab.count) : tab.count}
            </span>
          )}
        </button>
      ))}
    </fieldset>
  );
}
