"use client";

import { useQueryClient } from "@tanstack/react-query";
import { Command } from "cmdk";
import { useRouter } from "next/navigation";
import { type ReactNode, useRef, useState } from "react";
import type { SearchResults } from "@/lib/operations/support/search";
import { useHasApps } from "../app-filter";
import { plural } from "../format";
import { Ago } from "../ui/time";
import { type Hit, hitsOf } from "./hits";
import { NOTHING_FOUND, searchFor, useSearch } from "./use-search";

export const SEARCH_TAKES = "By address, account id, order or other reference, or the id or key of a message.";

function tellMore({ people, messages }: NonNullable<SearchResults["more"]>): string {
  const counts = [
    people > 0 && plural(people, "more person", "more people"),
    messages > 0 && plural(messages, "more message"),
  ];
  return `Not shown: ${counts.filter(Boolean).join(" and ")}.`;
}

function Row({ icon: Icon, label, detail, badge, time }: Hit): ReactNode {
  return (
    <>
      <Icon className="size-4 shrink-0 text-muted" />
      <span className="min-w-0 flex-1">
        <span className="flex flex-wrap items-center gap-x-2">
          <span className="wrap-anywhere font-medium">{label}</span>
          {badge}
        </span>
        {detail && <span className="block truncate text-muted text-xs">{detail}</span>}
      </span>
      {time && (
        <span className="text-muted text-xs max-sm:hidden">
          <Ago time={time} />
        </span>
      )}
    </>
  );
}

/** A search box and its results. `pages` are offered too, by their names. */
export function Finder({ pages = [], onOpen }: { pages?: readonly Hit[]; onOpen?(): void }): ReactNode {
  const router = useRouter();
  const hasApps = useHasApps();
  const [typed, setTyped] = useState("");
  const [picked, setPicked] = useState("");
  const text = typed.trim();
  const { found, error, searching } = useSearch(text);
  const named = pages.filter(({ label }) => label.toLowerCase().includes(text.toLowerCase()));
  const hits = [...(found ? hitsOf(found, hasApps) : []), ...named];
  const open = (href: string): void => {
    onOpen?.();
    router.push(href);
  };
  const client = useQueryClient();
  const input = useRef<HTMLInputElement>(null);
  /** Enter may come before the results do, as straight after a paste. A near miss must be seen before it is opened. */
  const openFirst = async (): Promise<void> => {
    const results = await client.fetchQuery(searchFor(text)).catch(() => undefined);
    const [first] = results ? hitsOf(results, hasApps) : [];
    if (first && !first.loose && input.current?.value === typed) open(first.href);
  };
  return (
    <Command
      label="Search"
      shouldFilter={false}
      loop
      value={(hits.find(({ href }) => href === picked) ?? hits[0])?.href ?? ""}
      onValueChange={setPicked}
      className="grid grid-cols-1 gap-2"
    >
      <Command.Input
        ref={input}
        autoFocus
        onKeyDown={({ key }) => key === "Enter" && hits.length === 0 && searching && openFirst()}
        value={typed}
        onValueChange={(value) => {
          setTyped(value);
          setPicked("");
        }}
        maxLength={500}
        placeholder="Paste it as the ticket has it"
        className="h-11 rounded-md border border-line-strong px-3 text-base placeholder:text-muted sm:h-10 sm:text-sm"
      />
      <Command.List hidden={hits.length === 0} label="Results">
        {hits.map((hit) => (
          <Command.Item
            key={hit.href}
            value={hit.href}
            onSelect={() => open(hit.href)}
            className="flex min-h-9 cursor-pointer items-center gap-2.5 rounded-md px-2 py-1.5 data-[selected=true]:bg-sunken"
          >
            <Row {...hit} />
          </Command.Item>
        ))}
      </Command.List>
      <p role="status" className="px-2 py-3 text-muted empty:hidden">
        {text !== "" && hits.length === 0 && (searching ? "Searching…" : (error?.message ?? NOTHING_FOUND))}
        {found?.more && tellMore(found.more)}
      </p>
    </Command>
  );
}
