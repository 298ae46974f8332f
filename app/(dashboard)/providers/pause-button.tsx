"use client";

import { Pause, Play } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { useCan } from "@/components/shell/viewer";
import { Button, type ButtonProps } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Textarea } from "@/components/ui/field";
import { Ago } from "@/components/ui/time";
import type { Pausable } from "@/lib/operations/review/pause";
import type { PauseView } from "@/lib/reports/providers";

export function PausedBy({ pause: { by, since, note } }: { pause: PauseView }): ReactNode {
  return (
    <>
      Paused by {by} <Ago time={since} />
      {note ? `: ${note}` : "."}
    </>
  );
}

export function PauseButton({
  kind,
  name,
  paused,
  size = "small",
}: Pausable & { paused: boolean; size?: ButtonProps["size"] }): ReactNode {
  // In the URL, so that an alert can link to the question.
  const [asked, setAsked] = useQueryState("pause");
  const asking = asked === `${kind}:${name}` && !paused;
  const path = `/${kind}s/${encodeURIComponent(name)}`;
  const close = (): void => void setAsked(null);
  const pause = useAction((note: string | undefined) => api.post(`${path}/pause`, { note }), {
    done: `Paused ${name}.`,
    onDone: close,
    inline: true,
  });
  const resume = useAction(() => api.post(`${path}/resume`), { done: `Resumed ${name}.`, onDone: close });
  if (!useCan("operate")) return null;
  return (
    <>
      <Button
        size={size}
        variant={paused ? "primary" : "plain"}
        aria-label={`${paused ? "Resume" : "Pause"} the ${kind} ${name}`}
        onClick={() => (paused ? resume.mutate() : setAsked(`${kind}:${name}`))}
      >
        {paused ? <Play /> : <Pause />} {paused ? "Resume" : "Pause"}
      </Button>
      {asking && (
        <FormDialog
          title={`Pause ${name}`}
          description={`Its mail waits${kind === "provider" ? ", or fails over where a stream has another provider" : ""}. Intake goes on, and requests in flight finish.`}
          submit="Pause"
          action={pause}
          onClose={close}
          onSubmit={({ note }) => pause.mutate(note || undefined)}
        >
          <Field label="Note" hint="Optional. Tell whoever comes next why.">
            <Textarea name="note" rows={2} maxLength={2000} />
          </Field>
        </FormDialog>
      )}
    </>
  );
}
