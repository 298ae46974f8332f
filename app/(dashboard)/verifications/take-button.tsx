"use client";

import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { useCan } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import type { CaseView } from "@/lib/operations/support/stuck";

export function TakeButton({ verification: { id, takenBy, takenByYou: mine } }: { verification: CaseView }): ReactNode {
  const canTake = useCan("support");
  const change = useAction((verb: "take" | "release", key) => api.post(`/verifications/${id}/${verb}`, {}, key));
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
    <Button size="small" variant={mine ? "primary" : "plain"} onClick={() => change.mutate(mine ? "release" : "take")}>
      {mine ? "Give back" : "Take"}
    </Button>
  );
}
