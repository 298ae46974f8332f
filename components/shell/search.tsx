"use client";

import { SearchIcon } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Finder, SEARCH_TAKES } from "../search/finder";
import { Dialog } from "../ui/dialog";
import { useDestinations } from "./sidebar";

function Palette({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Dialog title="Search" description={SEARCH_TAKES} wide onClose={onClose}>
      <Finder pages={useDestinations()} onOpen={onClose} />
    </Dialog>
  );
}

function opensSearch({ key, ctrlKey, metaKey, target }: KeyboardEvent): boolean {
  if (ctrlKey || metaKey) return key === "k";
  return key === "/" && !(target instanceof Element && target.closest("input:not([type=checkbox]), textarea, select"));
}

export function Search(): ReactNode {
  const [open, setOpen] = useState(false);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (!opensSearch(event)) return;
      event.preventDefault();
      setOpen(true);
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
  return (
    <>
      <button
        type="button"
        aria-keyshortcuts="/ Control+K"
        onClick={() => setOpen(true)}
        className="flex h-8 items-center gap-2 rounded-md border bg-surface px-2 text-muted shadow-xs hover:text-ink max-lg:ml-auto lg:-mx-2 lg:grow lg:basis-full"
      >
        <SearchIcon className="size-4" />
        Search
        <kbd aria-hidden className="ml-auto rounded border px-1.5 font-mono text-xs max-lg:hidden">
          /
        </kbd>
      </button>
      {open && <Palette onClose={() => setOpen(false)} />}
    </>
  );
}
