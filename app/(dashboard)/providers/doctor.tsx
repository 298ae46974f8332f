"use client";

import { Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { Findings } from "@/components/findings";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/page";
import type { FindingView } from "@/lib/operations/doctor/finding";

export function Doctor(): ReactNode {
  const enabled = useCan("operate");
  // Not on a timer: each run spends a little of every provider's rate limit.
  const findings = useApi<{ items: FindingView[] }>("/doctor", undefined, { every: false, enabled });
  if (!enabled) return null;
  return (
    <Card
      flush
      title="Checks"
      description="Credentials, the senders' domains, tracking, polling, database and clock. No mail is sent."
      actions={
        <Button size="small" busy={findings.isFetching} onClick={() => findings.refetch()}>
          <Stethoscope /> Check again
        </Button>
      }
    >
      <Loaded query={findings}>{({ items }) => <Findings label="Checks" findings={items} />}</Loaded>
    </Card>
  );
}
