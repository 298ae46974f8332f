import type { ReactNode } from "react";

export function Logo(): ReactNode {
  return (
    <span className="flex items-center gap-2 font-semibold text-[0.9375rem] tracking-tight">
      <span className="size-5.5 bg-[url(/icon.svg)] bg-contain" />
      Sendledger
    </span>
  );
}
