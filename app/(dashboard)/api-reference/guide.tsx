import { clsx } from "clsx";
import type { ReactNode } from "react";
import type { Section } from "@/app/api/_http/guide";
import { Card } from "@/components/ui/page";
import { Prose } from "./fields";

export function Paragraphs({ text }: { text: string }): ReactNode {
  return (
    <div className="wrap-anywhere grid max-w-3xl gap-1.5 text-muted [&_code]:text-ink">
      {text.split("\n\n").map((paragraph) => (
        <p key={paragraph}>
          <Prose text={paragraph} />
        </p>
      ))}
    </div>
  );
}

export function Terms({ terms, narrow }: { terms: NonNullable<Section["terms"]>; narrow?: boolean }): ReactNode {
  return (
    <dl className="divide-y">
      {terms.map(([name, meaning]) => (
        <div
          key={name}
          className={clsx(
            "grid items-baseline gap-x-3 py-1.5",
            narrow ? "grid-cols-[2rem_1fr]" : "sm:grid-cols-[13rem_1fr]",
          )}
        >
          <dt className="wrap-anywhere">
            <code className="font-semibold">{name}</code>
          </dt>
          <dd>
            <Paragraphs text={meaning} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** The prose stands open, and the lists fold. */
export function Guide({ sections }: { sections: readonly Section[] }): ReactNode {
  return (
    <Card flush>
      <div className="divide-y">
        {sections.map(({ title, text, terms }) => (
          <details key={title} open={!terms} className="px-4 open:pb-3">
            <summary className="py-3 font-semibold sm:py-2.5">{title}</summary>
            <Paragraphs text={text} />
            {terms && <Terms terms={terms} />}
          </details>
        ))}
      </div>
    </Card>
  );
}
