"use client";

import { ShieldAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useInstallation } from "./installation";

const MOST_NAMED = 3;

/** Nobody must look for lost mail on an installation that withholds it by design, so this is on every page. */
export function GuardBanner(): ReactNode {
  const { allowed } = useInstallation();
  if (!allowed) return null;
  const more = allowed.length - MOST_NAMED;
  const named = [...allowed.slice(0, MOST_NAMED), ...(more > 0 ? [`${more} more`] : [])];
  return (
    <div className="flex min-h-10 items-center gap-2 border-b bg-warn-soft px-4 py-1.5 text-warn lg:px-8">
      <ShieldAlert className="size-4 shrink-0" />
      <p className="wrap-anywhere">
        This installation mails {named.length > 0 ? `only ${new Intl.ListFormat("en").format(named)}` : "nobody"}. Other
        mail is closed unsent, because <code>recipients.allow</code> is set.
      </p>
    </div>
  );
}
