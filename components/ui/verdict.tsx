import { clsx } from "clsx";
import type { ReactNode } from "react";
import { TINTS, type Tone } from "./badge";
import { TONE_ICONS } from "./notice";

interface VerdictProps {
  tone: Tone;
  sentence: string;
  actions?: ReactNode;
  children?: ReactNode;
}

/** The sentence that a page opens with: how things stand, and below it what to do. Put it in a `Card flush`. */
export function Verdict({ tone, sentence, actions, children }: VerdictProps): ReactNode {
  const Icon = TONE_ICONS[tone];
  return (
    <div className="flex flex-wrap items-center gap-x-6 gap-y-3 p-4">
      <div className="flex min-w-0 flex-1 basis-80 gap-3">
        <span className={clsx("grid size-8 shrink-0 place-items-center rounded-full", TINTS[tone])}>
          <Icon className="size-4" />
        </span>
        <div role="status" className="wrap-anywhere min-w-0 self-center">
          <p className="font-medium text-[0.9375rem] leading-6">{sentence}</p>
          {children && <p className="text-muted">{children}</p>}
        </div>
      </div>
      {actions}
    </div>
  );
}
