"use client";

import { clsx } from "clsx";
import Link from "next/link";
import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { withParams } from "@/components/data/api";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { formatSpan, plural } from "@/components/format";
import { MailFrame } from "@/components/messages/mail-frame";
import { Badge } from "@/components/ui/badge";
import { Notice } from "@/components/ui/notice";
import { Card, Empty, Facts, Page, Raw } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import type { CheckedTemplate } from "@/lib/intake/templates/check";

const useChoice = () =>
  useQueryStates({ name: parseAsString, locale: parseAsString, part: parseAsString.withDefault("html") });

const PARTS = [
  { value: "html", label: "HTML" },
  { value: "text", label: "Text" },
];

function Preview({ name, variants, problems, linkLifetimeSeconds }: CheckedTemplate): ReactNode {
  const [{ locale, part }, choose] = useChoice();
  const variant = variants.find((one) => one.locale === (locale ?? "en")) ?? variants[0];
  const sample = variant?.sample;
  const tabs = (
    <>
      {variant && (
        <Tabs
          label="Locale"
          tabs={variants.map(({ locale }) => ({ value: locale, label: locale }))}
          value={variant.locale}
          onChange={(locale) => choose({ locale })}
        />
      )}
      {sample?.html && <Tabs label="Part" tabs={PARTS} value={part} onChange={(part) => choose({ part })} />}
    </>
  );
  return (
    <Card title={name} actions={tabs}>
      {problems.map((problem) => (
        <Notice key={problem} tone="bad">
          {problem}
        </Notice>
      ))}
      <Facts
        facts={{
          Subject: sample?.subject,
          Version: variant && <code>{variant.version}</code>,
          "Link lifetime": linkLifetimeSeconds && formatSpan(linkLifetimeSeconds * 1000),
          "Sent with it": (
            <Link className="link" href={withParams("/messages", { template: name })}>
              See the messages
            </Link>
          ),
        }}
      />
      {sample?.html && part === "html" ? (
        <MailFrame title={`Sample of ${name}`} html={sample.html} />
      ) : (
        sample?.text && <Raw>{sample.text}</Raw>
      )}
    </Card>
  );
}

export function TemplatesPage(): ReactNode {
  const query = useApi<{ items: CheckedTemplate[] }>("/templates");
  const [{ name }, choose] = useChoice();
  return (
    <Page
      title="Templates"
      description="The Liquid files as they are on disk now, rendered with their sample data. An edit shows within seconds."
    >
      <Loaded query={query}>
        {({ items }) => {
          const shown = items.find((template) => template.name === name) ?? items[0];
          if (!shown) return <Empty title="No templates">Run sendledger init to write the default ones.</Empty>;
          return (
            <div className="grid grid-cols-1 items-start gap-5 md:grid-cols-[15rem_minmax(0,1fr)]">
              <Card flush>
                <ul className="divide-y">
                  {items.map((template) => (
                    <li key={template.name}>
                      <button
                        type="button"
                        aria-pressed={template === shown}
                        onClick={() => choose({ name: template.name, locale: null })}
                        className={clsx(
                          "flex w-full items-center justify-between gap-2 px-4 py-2.5 text-left -outline-offset-2",
                          template === shown ? "bg-sunken" : "hover:bg-canvas",
                        )}
                      >
                        <span className="wrap-anywhere font-medium">
                          {template.name}
                          <span className="block font-normal text-muted text-xs">
                            {template.variants.map(({ locale }) => locale).join(", ")}
                          </span>
                        </span>
                        {template.problems.length > 0 && (
                          <Badge tone="bad">{plural(template.problems.length, "problem")}</Badge>
                        )}
                      </button>
                    </li>
                  ))}
                </ul>
              </Card>
              <Preview {...shown} />
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}
