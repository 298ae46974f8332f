"use client";

import { clsx } from "clsx";
import { ChevronsUpDown } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import { useTheme } from "next-themes";
import { type ReactNode, useState } from "react";
import type { Queues } from "@/lib/reports/queues";
import { api } from "../data/api";
import { useAction, useApi } from "../data/hooks";
import { formatCount } from "../format";
import { Badge } from "../ui/badge";
import { Menu } from "../ui/menu";
import { useInstallation } from "./installation";
import { type Destination, GROUPS, NAVIGATION, SUPPORT_PAGES } from "./navigation";
import { PasswordDialog } from "./password-dialog";
import { useViewer } from "./viewer";

function Account(): ReactNode {
  const { name, role } = useViewer();
  const { setTheme } = useTheme();
  const signOut = useAction(() => api.post("/api/auth/sign-out"), { onDone: () => location.assign("/sign-in") });
  const { passwords } = useInstallation();
  const [changing, setChanging] = useState(false);
  return (
    <>
      {changing && <PasswordDialog onClose={() => setChanging(false)} />}
      <Menu
        label={`${name}: theme and sign-out`}
        items={[
          { label: "Light theme", onSelect: () => setTheme("light") },
          { label: "Dark theme", onSelect: () => setTheme("dark") },
          { label: "System theme", onSelect: () => setTheme("system") },
          ...(passwords ? [{ label: "Change password", onSelect: () => setChanging(true) }] : []),
          { label: "Sign out", onSelect: () => signOut.mutate() },
        ]}
        trigger={
          <button
            type="button"
            className="flex w-full items-center gap-2 rounded-md p-2 max-sm:py-3 text-left hover:bg-sunken"
          >
            <span className="min-w-0 flex-1 truncate font-medium">{name}</span>
            <span className="text-muted text-xs">{role}</span>
            <ChevronsUpDown className="size-3.5 text-muted" />
          </button>
        }
      />
    </>
  );
}

/** The pages that this reader can use here. */
export function useDestinations(): Destination[] {
  const { permissions, role } = useViewer();
  const { sandboxes } = useInstallation();
  return NAVIGATION.filter(
    ({ href, needs }) =>
      (!needs || permissions.includes(needs)) &&
      (href !== "/sandbox" || sandboxes.length > 0) &&
      (href !== "/" || role !== "support"),
  );
}

function useMenu(): Destination[] {
  const pages = useDestinations();
  if (useViewer().role !== "support") return pages;
  const theirs = SUPPORT_PAGES.flatMap((path) => pages.filter(({ href }) => href === path));
  return theirs.map((page) => ({ ...page, group: "Support" }));
}

function ReviewCount(): ReactNode {
  const queues = useApi<Queues>("/review-queues").data?.items ?? [];
  const total = queues.reduce((sum, { messages }) => sum + messages, 0);
  if (total === 0) return null;
  return (
    <span className="ml-auto">
      <Badge tone="warn">
        {formatCount(total)}
        <span className="sr-only">messages</span>
      </Badge>
    </span>
  );
}

export function Sidebar({ onNavigate }: { onNavigate(): void }): ReactNode {
  const section = `/${usePathname().split("/")[1]}`;
  const shown = useMenu();
  return (
    <>
      <nav aria-label="Pages" className="grid flex-1 content-start gap-4 overflow-y-auto p-3">
        {GROUPS.filter((group) => shown.some((page) => page.group === group)).map((group) => (
          <div key={group} className="grid gap-px">
            <p className="px-2 pb-1 font-medium text-muted text-xs">{group}</p>
            {shown
              .filter((page) => page.group === group)
              .map(({ href, label, icon: Icon }) => (
                <Link
                  key={href}
                  href={href}
                  prefetch={false}
                  onClick={onNavigate}
                  aria-current={href === section ? "page" : undefined}
                  className={clsx(
                    "flex h-11 sm:h-7.5 items-center gap-2.5 rounded-md px-2 font-medium",
                    href === section ? "bg-line/70" : "text-muted hover:bg-sunken hover:text-ink",
                  )}
                >
                  <Icon className="size-4" strokeWidth={1.75} />
                  {label}
                  {href === "/review" && <ReviewCount />}
                </Link>
              ))}
          </div>
        ))}
      </nav>
      <div className="border-t p-2">
        <Account />
      </div>
    </>
  );
}
