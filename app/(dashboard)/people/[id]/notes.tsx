"use client";

import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { NoteField } from "@/components/note-field";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { History } from "@/components/ui/history";
import { Card } from "@/components/ui/page";
import { tellAction } from "@/components/words";
import type { Person } from "@/lib/operations/support/person";

export function Notes({ person: { id, actions } }: { person: Person }): ReactNode {
  const [note, setNote] = useState("");
  const save = useAction((text: string, key) => api.post(`/people/${id}/notes`, { note: text }, key), {
    onDone: () => setNote(""),
  });
  return (
    <Card title="Notes and actions">
      {useCan("support") && (
        <div className="grid gap-2">
          <NoteField
            hint="Links to tickets are kept."
            placeholder="What should the next person know?"
            value={note}
            onChange={({ target }) => setNote(target.value)}
          />
          <Button
            size="small"
            className="justify-self-end"
            busy={save.isPending}
            disabled={note.trim() === ""}
            onClick={() => save.mutate(note)}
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
