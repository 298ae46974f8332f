"use client";

import { keepPreviousData, useQuery, useQueryClient } from "@tanstack/react-query";
import { Command } from "cmdk";
import { type LucideIcon, Mail, Mails, SearchIcon, UserRound } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { PersonFound, SearchResults } from "@/lib/operations/support/search";
import { api, withParams } from "../data/api";
import { plural } from "../format";
import { StateBadge } from "../messages/state-badge";
import { Badge } from "../ui/badge";
import { Dialog } from "../ui/dialog";
import { Ago } from "../ui/time";
import { useDestinations } from "./sidebar";

const MATCHES: Record<PersonFound["match"], ReactNode> = {
  address: <Badge tone="good">This address</Badge>,
  account: <Badge tone="good">This account</Badge>,
  similar_address: <Badge tone="warn">Mistyped domain?</Badge>,
  same_mailbox: <Badge>Same mailbox</Badge>,
};

const TYPING_PAUSE_MS = 120;

const searchFor = (text: string) => ({
  queryKey: ["/search", text],
  queryFn: () => api.post<SearchResults>("/search", { text }),
});

function useSearch(text: string) {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const { data, error, isFetching } = useQuery({
    ...searchFor(settled),
    enabled: settled !== "",
    placeholderData: keepPreviousData,
  });
  // Results for earlier text are never shown: Enter on one would open the wrong person.
  const searching = text !== "" && (isFetching || settled !== text);
  return { found: text === "" || searching ? undefined : data, error, searching };
}

interface Hit {
  href: string;
  icon: LucideIcon;
  label: string;
  badge?: ReactNode;
  time?: string;
}

function hitsOf({ people, messages, more }: SearchResults): Hit[] {
  const reference = more?.messages ? messages[0]?.reference : null;
  return [
    ...people.map(({ id, addressMasked, match, lastMessageAt }) => ({
      href: `/people/${id}`,
      icon: UserRound,
      label: addressMasked,
      badge: MATCHES[match],
      time: lastMessageAt,
    })),
    ...messages.map(({ id, toMasked, subject, template, stream, reference, state, createdAt }) => ({
      href: `/messages/${id}`,
      icon: Mail,
      label: `${subject || template || stream}${reference ? ` ${reference}` : ""} to ${toMasked}`,
      badge: <StateBadge state={state} />,
      time: createdAt,
    })),
    ...(reference
      ? [
          {
            href: withParams("/messages", { reference }),
            icon: Mails,
            label: `All messages with the reference ${reference}`,
          },
        ]
      : []),
  ];
}

function tellMore({ people, messages }: NonNullable<SearchResults["more"]>): string {
  const counts = [
    people > 0 && plural(people, "more person", "more people"),
    messages > 0 && plural(messages, "older message"),
  ];
  return `Not shown: ${counts.filter(Boolean).join(" and ")}.`;
}

const NOTHING =
  "Nothing matches. Either the app did not ask us to mail it, or the record has been erased or is past retention.";

function Palette({ onClose }: { onClose(): void }): ReactNode {
  const router = useRouter();
  const [typed, setTyped] = useState("");
  const [picked, setPicked] = useState("");
  const { found, error, searching } = useSearch(typed.trim());
  const pages = useDestinations().filter(({ label }) => label.toLowerCase().includes(typed.trim().toLowerCase()));
  const hits: Hit[] = [...(found ? hitsOf(found) : []), ...pages];
  const open = (href: string): void => {
    onClose();
    router.push(href);
  };
  const client = useQueryClient();
  const input = useRef<HTMLInputElement>(null);
  /** Enter may come before the results do, as straight after a paste. */
  const openFirst = async (): Promise<void> => {
    const results = await client.fetchQuery(searchFor(typed.trim())).catch(() => undefined);
    const [first] = results ? hitsOf(results) : [];
    if (first && input.current?.value === typed) open(first.href);
  };
  return (
    <Dialog
      title="Search"
      description="By address, account id, reference, key, message id or provider id."
      wide
      onClose={onClose}
    >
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
          onKeyDown={({ key }) => key === "Enter" && hits.length === 0 && searching && openFirst()}
          value={typed}
          onValueChange={setTyped}
          maxLength={500}
          placeholder="Paste it as the ticket has it"
          className="h-10 rounded-md border border-line-strong px-3 text-base placeholder:text-muted sm:text-sm"
        />
        <Command.List hidden={hits.length === 0} label="Results">
          {hits.map(({ href, icon: Icon, label, badge, time }) => (
            <Command.Item
              key={href}
              value={href}
              onSelect={() => open(href)}
              className="flex h-9 cursor-pointer items-center gap-2.5 rounded-md px-2 data-[selected=true]:bg-sunken"
            >
              <Icon className="size-4 shrink-0 text-muted" />
              <span className="truncate font-medium">{label}</span>
              {badge}
              {time && (
                <span className="ml-auto text-muted text-xs max-sm:hidden">
                  <Ago time={time} />
                </span>
              )}
            </Command.Item>
          ))}
        </Command.List>
        <p role="status" className="px-2 py-3 text-muted empty:hidden">
          {hits.length === 0 && (searching ? "Searching…" : (error?.message ?? NOTHING))}
          {found?.more && tellMore(found.more)}
        </p>
      </Command>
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
