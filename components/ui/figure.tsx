import type { ReactNode } from "react";

/** One entry of a `dl`: a number with its name above and a remark below. */
export function Figure({ label, value, children }: { label: string; value: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt className="text-muted text-xs">{label}</dt>
      <dd className="font-semibold text-lg tabular-nums tracking-tight">{value}</dd>
      <dd className="text-muted text-xs">{children}</dd>
    </div>
  );
}
