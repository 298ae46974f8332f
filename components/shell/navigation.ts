import {
  Activity,
  AtSign,
  Bell,
  Bird,
  BookOpen,
  ChartColumn,
  CopyX,
  Eraser,
  FileText,
  FlaskConical,
  Globe,
  KeyRound,
  ListChecks,
  type LucideIcon,
  Mails,
  ScrollText,
  Search,
  Server,
  Settings,
  ShieldBan,
  UserRoundSearch,
  Users,
  Webhook,
} from "lucide-react";
import type { Permission } from "@/lib/ledger/actor";

export const GROUPS = ["Operate", "Support", "Set up"] as const;

export interface Destination {
  group: (typeof GROUPS)[number];
  href: string;
  label: string;
  icon: LucideIcon;
  /** Hidden from those who lack it. */
  needs?: Permission;
}

/** Every page of the dashboard. The sidebar, the search box and the browser tests all read this list. */
export const NAVIGATION: readonly Destination[] = [
  { group: "Operate", href: "/", label: "Overview", icon: Activity },
  { group: "Operate", href: "/alerts", label: "Alerts", icon: Bell },
  { group: "Operate", href: "/review", label: "Review", icon: ListChecks },
  { group: "Operate", href: "/messages", label: "Messages", icon: Mails },
  { group: "Operate", href: "/reports", label: "Reports", icon: ChartColumn },
  { group: "Operate", href: "/providers", label: "Providers", icon: Server },
  { group: "Operate", href: "/domains", label: "Recipient domains", icon: Globe },
  { group: "Operate", href: "/senders", label: "Senders", icon: AtSign },
  { group: "Operate", href: "/duplicates", label: "Duplicate keys", icon: CopyX },
  { group: "Operate", href: "/canary", label: "Canary", icon: Bird },
  { group: "Support", href: "/search", label: "Find a person", icon: Search },
  { group: "Support", href: "/verifications", label: "Stuck verifications", icon: UserRoundSearch },
  { group: "Support", href: "/suppressions", label: "Suppressions", icon: ShieldBan },
  { group: "Support", href: "/erasure", label: "Erase a person", icon: Eraser, needs: "admin" },
  { group: "Set up", href: "/sandbox", label: "Sandbox inbox", icon: FlaskConical, needs: "admin" },
  { group: "Set up", href: "/templates", label: "Templates", icon: FileText },
  { group: "Set up", href: "/webhooks", label: "Webhooks", icon: Webhook },
  { group: "Set up", href: "/api-reference", label: "API reference", icon: BookOpen },
  { group: "Set up", href: "/settings", label: "Settings", icon: Settings, needs: "admin" },
  { group: "Set up", href: "/api-keys", label: "API keys", icon: KeyRound, needs: "admin" },
  { group: "Set up", href: "/users", label: "Users", icon: Users, needs: "admin" },
  { group: "Set up", href: "/audit", label: "Audit log", icon: ScrollText },
];

/** Support's menu, of which the first is their home. The search box still opens the other pages for them. */
export const SUPPORT_PAGES = ["/search", "/verifications", "/suppressions", "/messages"] as const;
