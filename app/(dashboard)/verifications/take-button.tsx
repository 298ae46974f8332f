"use client";

import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { useCan, useViewer } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import type { CaseView } from "@/lib/operations/support/stuck";

export function TakeButton({ verification: { id, takenBy } }: { verification: CaseView }): ReactNode {
  const mine = useViewer().name === takenBy;
  const canTake = useCan("support");
  const change = useAction(() => api.post(`/verifications/${id}/${mine ? "release" : "take"}`));
  if (takenBy && !mine) {
    return (
      <Badge tone="accent">
        <span title={takenBy} className="max-w-28 truncate sm:max-w-56">
          Taken by {takenBy}
        </span>
      </Badge>
    );
  }
  if (!canTake) return null;
  return (
    <Button size="small" variant={mine ? "primary" : "plain"} onClick={() => change.mutate()}>
      {mine ? "Give back" : "Take"}
    </Button>
  );
}
