"use client";

import { useQuery } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { type ApiError, api } from "@/components/data/api";
import { REFRESH_MS, useAction } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { Card, Raw } from "@/components/ui/page";
import { Verdict } from "@/components/ui/verdict";
import type { Reloaded } from "@/lib/operations/settings/effects";
import { Changes } from "./changes";

/** Wrong files are an answer here, and not a failure to load. */
const readDryRun = (): Promise<Reloaded | { fault: string }> =>
  api
    .post<Reloaded>("/settings/reload", { dryRun: true })
    .catch((error: ApiError) => (error.code === "invalid_settings" ? { fault: error.message } : Promise.reject(error)));

function DryRun({ changes, needsRestart, warnings, othersDiffer }: Reloaded & { othersDiffer: boolean }): ReactNode {
  const router = useRouter();
  const apply = useAction(() => api.post<Reloaded>("/settings/reload", {}), {
    done: (applied) => `Applied ${plural(applied.changes.length, "change")}.`,
    // The streams, apps and providers that other pages offer come with the layout.
    onDone: () => router.refresh(),
  });
  const isPending = changes.length > 0;
  const notices = [
    ...(needsRestart.length > 0 ? [`Only a restart can change ${needsRestart.join(", ")}.`] : []),
    ...warnings,
  ];
  const settled = othersDiffer ? "The processes do not all run the same settings." : "There is nothing to apply.";
  return (
    <>
      <Verdict
        tone={isPending ? "accent" : othersDiffer ? "warn" : "good"}
        sentence={isPending ? `The files hold ${plural(changes.length, "change")}, not yet in force.` : settled}
        actions={
          <Button
            variant={isPending || othersDiffer ? "primary" : "plain"}
            busy={apply.isPending}
            onClick={() => apply.mutate()}
          >
            Apply
          </Button>
        }
      >
        On Apply, every process reads its own files. Work in flight ends under the settings that it began with.
      </Verdict>
      {notices.length > 0 && (
        <div className="grid grid-cols-1 gap-2 px-4 pb-4">
          {notices.map((notice) => (
            <Notice key={notice} tone="warn">
              {notice}
            </Notice>
          ))}
        </div>
      )}
      {isPending && <Changes changes={changes} />}
    </>
  );
}

/** What the files would change, and the button that applies them. */
export function Pending({ othersDiffer }: { othersDiffer: boolean }): ReactNode {
  const query = useQuery({ queryKey: ["/settings/reload"], queryFn: readDryRun, refetchInterval: REFRESH_MS });
  return (
    <Card flush>
      <Loaded query={query}>
        {(found) => (
          <div>
            {"fault" in found ? (
              <>
                <Verdict tone="bad" sentence="The files are wrong, and cannot be applied.">
                  The settings below stay in force. Mend the files before any restart, which they would stop.
                </Verdict>
                <div className="px-4 pb-4">
                  <Raw>{found.fault}</Raw>
                </div>
              </>
            ) : (
              <DryRun {...found} othersDiffer={othersDiffer} />
            )}
          </div>
        )}
      </Loaded>
    </Card>
  );
}
