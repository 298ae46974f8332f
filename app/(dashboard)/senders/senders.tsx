"use client";

import { Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { Page } from "@/components/ui/page";
import type { Senders } from "@/lib/operations/senders/list";
import { SenderCard, standingOf } from "./sender-card";

const REFRESH_MS = 30_000;

export function SendersPage(): ReactNode {
  const canCheck = useCan("operate");
  const query = useApi<Senders>("/senders", undefined, { every: REFRESH_MS });
  const check = useAction(() => api.post("/senders/check"), { done: "Checked." });
  return (
    <Page
      title="Senders"
      description="Each domain that mail is sent from: what providers and DNS say of it, and how the last week's mail fared."
      actions={
        canCheck && (
          <Button busy={check.isPending} onClick={() => check.mutate()}>
            <Stethoscope /> Check now
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {({ items, warnAt }) => (
          <div className="grid grid-cols-1 gap-5">
            {items
              .toSorted((a, b) => standingOf(a, warnAt).rank - standingOf(b, warnAt).rank || b.sent - a.sent)
              .map((sender) => (
                <SenderCard key={sender.domain} sender={sender} warnAt={warnAt} />
              ))}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
