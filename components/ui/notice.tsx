import { clsx } from "clsx";
import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { TINTS, type Tone } from "./badge";

export const TONE_ICONS: Record<Tone, LucideIcon> = {
  plain: Info,
  accent: Info,
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleAlert,
};

/** A line or two that the reader should not miss. A `bad` one is announced as an alert. */
export function Notice({
  tone = "plain",
  action,
  children,
}: {
  tone?: Tone;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const Icon = TONE_ICONS[tone];
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={clsx("flex items-start gap-2 rounded-md px-3 py-2", TINTS[tone])}
    >
      <Icon className="mt-0.5 size-4 shrink-0" />
      <div className="wrap-anywhere min-w-0 flex-1">{children}</div>
      {action}
    </div>
  );
}
