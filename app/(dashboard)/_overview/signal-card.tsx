import { ArrowUpRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Window } from "@/components/charts/window";
import { Card } from "@/components/ui/page";
import type { Signals } from "@/lib/reports/signals";

export interface SignalProps {
  signals: Signals;
  window: Window;
}

interface SignalCardProps {
  title: string;
  /** What the signal means, in plain words. */
  meaning: string;
  figure: string;
  caption: string;
  /** Each leads to exactly the rows that it counts. */
  rows: { label: string; href: string }[];
  children: ReactNode;
}

export function SignalCard({ title, meaning, figure, caption, rows, children }: SignalCardProps): ReactNode {
  // Keyed by place: a link's address changes with each refresh, and it must keep the focus.
  const links = [...rows.entries()].map(([place, { label, href }]) => (
    <Link
      key={place}
      href={href}
      prefetch={false}
      className="flex items-center gap-1 rounded font-medium text-accent text-xs leading-5 hover:underline"
    >
      {label}
      <ArrowUpRight className="size-3.5" />
    </Link>
  ));
  return (
    <Card title={title} description={meaning} actions={links}>
      <p className="-mt-2 flex flex-wrap items-baseline gap-x-2">
        <span className="font-semibold text-2xl tabular-nums tracking-tight">{figure}</span>
        <span className="text-muted text-xs">{caption}</span>
      </p>
      {children}
    </Card>
  );
}
