"use client";

import { useQueryState } from "nuqs";
import type { ComponentProps, ReactNode } from "react";
import { useInstallation } from "@/components/shell/installation";
import { Select } from "@/components/ui/field";

export const useHasApps = (): boolean => useInstallation().apps.length > 1;

/** Goes before a name that two apps may share. */
export function AppPrefix({ app }: { app: string }): ReactNode {
  return useHasApps() && `${app} · `;
}

/** The app that the URL names, as a filter to spread into others. */
export function useAppFilter(): { app?: string } {
  const [app] = useQueryState("app");
  return app ? { app } : {};
}

export function AppSelect({ children, ...props }: ComponentProps<typeof Select>): ReactNode {
  const { apps } = useInstallation();
  return (
    <Select {...props}>
      {children}
      {apps.map((app) => (
        <option key={app}>{app}</option>
      ))}
    </Select>
  );
}

/** With one app there is nothing to choose, and no page shows the word. */
export function AppFilter({ unchosen = "Any app" }: { unchosen?: string }): ReactNode {
  const [app, setApp] = useQueryState("app");
  const hasApps = useHasApps();
  if (!hasApps && !app) return null;
  return (
    <AppSelect aria-label="Filter by app" value={app ?? ""} onChange={({ target }) => setApp(target.value || null)}>
      <option value="">{unchosen}</option>
    </AppSelect>
  );
}
