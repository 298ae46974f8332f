"use client";

import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { Textarea } from "@/components/ui/field";
import { History } from "@/components/ui/history";
import { Card } from "@/components/ui/page";
import { tellAction } from "@/components/words";
import type { Person } from "@/lib/operations/support/person";

export function Notes({ person: { id, actions } }: { person: Person }): ReactNode {
  const [note, setNote] = useState("");
  const save = useAction(() => api.post(`/people/${id}/notes`, { note }), { onDone: () => setNote("") });
  return (
    <Card title="Notes and actions">
      {useCan("support") && (
        <div className="grid gap-2">
          <Textarea
            aria-label="Note"
            placeholder="What should the next person know?"
            rows={2}
            maxLength={2000}
            value={note}
            onChange={({ target }) => setNote(target.value)}
          />
          <Button
            size="small"
            className="justify-self-end"
            busy={save.isPending}
            disabled={note.trim() === ""}
            onClick={() => save.mutate()}
          >
            Leave a note
          </Button>
        </div>
      )}
      {actions.length === 0 ? (
        <p className="text-muted">Nobody has acted on this person's mail.</p>
      ) : (
        <History
          entries={actions.map((action) => ({
            at: action.createdAt,
            tone: action.note ? "accent" : "plain",
            title: tellAction(action),
            detail: action.note,
          }))}
        />
      )}
    </Card>
  );
}
