import { clsx } from "clsx";
import type { ReactNode } from "react";
import type { Tone } from "./badge";
import { Raw } from "./page";
import { Moment } from "./time";

export interface Entry {
  at: string;
  tone: Tone;
  title: string;
  detail?: string | null;
  /** What a provider said, one click down. */
  raw?: { label: string; text: string };
}

const DOTS: Record<Tone, string> = {
  plain: "bg-(--chart-plain)",
  accent: "bg-(--chart-accent)",
  good: "bg-(--chart-good)",
  warn: "bg-(--chart-warn)",
  bad: "bg-(--chart-bad)",
};

/** Things that happened, on a line. */
export function History({ entries }: { entries: readonly Entry[] }): ReactNode {
  return (
    <ol>
      {entries.map(({ at, tone, title, detail, raw }) => (
        <li key={`${at} ${title} ${raw?.label}`} className="group relative pb-4 pl-6 last:pb-0">
          <span className="absolute top-2.5 -bottom-2.5 left-1 w-px bg-line group-last:hidden" />
          <span className={clsx("absolute top-1.5 left-0 size-2.25 rounded-full ring-3 ring-surface", DOTS[tone])} />
          <div className="flex items-baseline justify-between gap-3">
            <p className="wrap-anywhere font-medium">{title}</p>
            <span className="text-muted text-xs">
              <Moment time={at} />
            </span>
          </div>
          {detail && <p className="wrap-anywhere whitespace-pre-line text-muted">{detail}</p>}
          {raw && (
            <details>
              <summary className="w-fit rounded text-muted text-xs leading-6 hover:text-ink">{raw.label}</summary>
              <Raw>{raw.text}</Raw>
            </details>
          )}
        </li>
      ))}
    </ol>
  );
}
