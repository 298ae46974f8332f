import type { Definition } from "@/app/api/_http/definition";
import { route } from "@/app/api/_http/definition";
import type { PauseRow } from "@/db/schema/engine";
import { noteInput } from "@/lib/base/parse";
import { pause, pauseView, resume } from "@/lib/operations/review/pause";
import { section } from "@/lib/settings/fields";

/** Providers, apps, streams and templates are paused and resumed alike. */
export function pausing(kind: PauseRow["kind"], verb: "pause" | "resume"): Definition {
  return route({
    summary: `${verb === "pause" ? "Pause" : "Resume"} ${kind === "app" ? "an" : "a"} ${kind}`,
    allow: ["operate"],
    body: section({ note: noteInput }),
    answer: pauseView,
    handle: ({ ctx, param, body }) => ({ pause, resume })[verb](ctx, { kind, name: param("name") }, body.note),
  });
}
