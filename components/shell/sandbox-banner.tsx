"use client";

import { FlaskConical } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Incident } from "@/lib/trials/demo/incidents";
import { api } from "../data/api";
import { useAction, useApi } from "../data/hooks";
import { Button } from "../ui/button";
import { Menu } from "../ui/menu";
import { entriesOf } from "../words";
import { useInstallation } from "./installation";
import { useCan } from "./viewer";

const INCIDENTS: Record<Incident, string> = {
  throttling: "Throttling",
  outage: "An outage",
  revoked_key: "A revoked key",
  lost_replies: "Lost replies",
  bounces: "A wave of bounces",
  refusing_domain: "A domain refusing mail",
  held_sender: "A refused sender",
  peak: "A morning peak",
};

function IncidentControl(): ReactNode {
  const staged = useApi<{ incident: Incident | null }>("/sandbox/incident").data?.incident;
  const stage = useAction((incident: Incident | null) => api.post("/sandbox/incident", { incident }));
  if (staged) {
    return (
      <Button size="small" variant="danger" onClick={() => stage.mutate(null)}>
        End {INCIDENTS[staged].toLowerCase().replace(/^an? /, "the ")}
      </Button>
    );
  }
  return (
    <Menu
      label="Start an incident"
      trigger={
        <Button size="small" className="text-ink">
          Start an incident
        </Button>
      }
      items={entriesOf(INCIDENTS).map(([incident, label]) => ({ label, onSelect: () => stage.mutate(incident) }))}
    />
  );
}

/** Nobody must take a trial for a service that delivers, so this is on every page. */
export function SandboxBanner(): ReactNode {
  const { providers, sandboxes, demo } = useInstallation();
  const [isAdmin, canOperate] = [useCan("admin"), useCan("operate")];
  if (sandboxes.length === 0) return null;
  const mail = sandboxes.length === providers.length ? "Mail" : `Mail through ${sandboxes.join(" or ")}`;
  return (
    <div className="flex min-h-10 flex-wrap items-center gap-x-2 gap-y-1 border-b bg-accent-soft px-4 py-1.5 text-accent lg:px-8">
      <FlaskConical className="size-4 shrink-0" />
      <p className="flex-1 basis-52">
        {demo && "This is a demo on sample data. "}
        {mail} goes to the sandbox and reaches nobody.{" "}
        {isAdmin && (
          <Link href="/sandbox" prefetch={false} className="link">
            Open the inbox
          </Link>
        )}
      </p>
      {demo && canOperate && <IncidentControl />}
    </div>
  );
}
