"use client";

import type { ReactNode } from "react";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { Page } from "@/components/ui/page";
import type { SettingsView } from "@/lib/operations/settings/processes";
import { InForce } from "./in-force";
import { Pending } from "./pending";
import { Processes } from "./processes";

export function SettingsPage(): ReactNode {
  const query = useApi<SettingsView>("/settings");
  return (
    <Page
      title="Settings"
      description="Edit the settings file, .env or a mounted secret, and then apply the change here. Mail goes on flowing."
    >
      <Loaded query={query}>
        {(view) => (
          <>
            <Pending othersDiffer={new Set(view.processes.map(({ digest }) => digest)).size > 1} />
            <Processes {...view} />
            <InForce settings={view.settings} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
