"use client";

import { ListFilter } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "./button";

/** On a phone, filters would fill the first screen, so they wait behind a button. */
export function FoldedFilters({ filter, children }: { filter: object; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  const inUse = Object.values(filter).filter(Boolean).length;
  return (
    <div className="grid gap-3">
      <Button className="justify-self-start sm:hidden" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ListFilter /> Filters{inUse > 0 && ` (${inUse})`}
      </Button>
      <div className={open ? undefined : "max-sm:hidden"}>{children}</div>
    </div>
  );
}
