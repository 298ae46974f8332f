import Link from "next/link";
import type { ReactNode } from "react";
import { type Series, Swatch } from "./plot";

export interface LegendEntry extends Series {
  value?: string;
  /** The rows that the value counts. */
  href?: string;
}

export function Legend({ entries }: { entries: readonly LegendEntry[] }): ReactNode {
  return (
    <ul className="-mx-1.5 flex min-h-6 flex-wrap gap-x-0.5 text-xs">
      {entries.map((entry) => {
        const look = "flex h-11 sm:h-6 items-center gap-1.5 rounded px-1.5";
        const content = (
          <>
            <Swatch series={entry} />
            <span className="text-muted">{entry.label}</span>{" "}
            <span className="font-medium tabular-nums">{entry.value}</span>
          </>
        );
        return (
          <li key={entry.key}>
            {entry.href ? (
              <Link href={entry.href} prefetch={false} className={`${look} hover:bg-sunken`}>
                {content}
              </Link>
            ) : (
              <span className={look}>{content}</span>
            )}
          </li>
        );
      })}
    </ul>
  );
}
