import type { ReactNode } from "react";
import { plural } from "@/components/format";
import { Badge } from "@/components/ui/badge";
import { Raw } from "@/components/ui/page";
import type { Reloaded } from "@/lib/operations/settings/effects";
import { leavesOf } from "@/lib/operations/settings/words";

type Change = Reloaded["changes"][number];

const linesOf = (value: unknown): string[] => leavesOf(value).map(([path, text]) => (path ? `${path}: ${text}` : text));

function Kind({ from, to }: Change): ReactNode {
  if (from === null) return <Badge tone="good">Added</Badge>;
  return to === null ? <Badge tone="bad">Removed</Badge> : <Badge tone="accent">Changed</Badge>;
}

function Values({ from, to }: Change): ReactNode {
  if (from === to) return <span className="text-muted">a new secret</span>;
  const sides = [from, to].filter((side) => side !== null).map(linesOf);
  const [lines = []] = sides;
  if (sides.length > 1 || lines.length === 1)
    return <code className="wrap-anywhere">{sides.map((side) => side.join(", ")).join(" → ")}</code>;
  return (
    <details>
      <summary className="cursor-pointer text-muted">{plural(lines.length, "setting")}</summary>
      <Raw>{lines.join("\n")}</Raw>
    </details>
  );
}

export function Changes({ changes }: Pick<Reloaded, "changes">): ReactNode {
  return (
    <ul aria-label="Changes">
      {changes.map((change) => (
        <li
          key={change.path}
          className="grid grid-cols-1 items-baseline gap-x-4 gap-y-1 border-t px-4 py-2.5 md:grid-cols-2"
        >
          <div className="flex items-baseline gap-3">
            <span className="w-18 shrink-0">
              <Kind {...change} />
            </span>
            <code className="wrap-anywhere font-medium">{change.path}</code>
          </div>
          <Values {...change} />
        </li>
      ))}
    </ul>
  );
}
