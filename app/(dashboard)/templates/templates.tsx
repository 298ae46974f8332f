"use client";

import { clsx } from "clsx";
import type { ReactNode } from "react";
import { AppFilter, useAppFilter } from "@/components/app-filter";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { Badge } from "@/components/ui/badge";
import { Select } from "@/components/ui/field";
import { Card, Empty, Page } from "@/components/ui/page";
import type { CheckedTemplate } from "@/lib/intake/templates/check";
import { useChoice, Workbench } from "./workbench";

export function TemplatesPage(): ReactNode {
  const ofApp = useAppFilter();
  const query = useApi<{ items: CheckedTemplate[] }>("/templates", ofApp);
  const [{ name }, choose] = useChoice();
  return (
    <Page
      title="Templates"
      description="The Liquid files as they are on disk now, rendered with data of your choosing. An edit to a file shows within seconds."
      actions={<AppFilter unchosen="The default app" />}
    >
      <Loaded query={query}>
        {({ items }) => {
          const shown = items.find((template) => template.name === name) ?? items[0];
          if (!shown) return <Empty title="No templates">Run sendledger init to write the default ones.</Empty>;
          return (
            <div className="grid grid-cols-1 items-start gap-5 md:grid-cols-[15rem_minmax(0,1fr)]">
              <Select
                aria-label="Template"
                className="md:hidden"
                value={shown.name}
                onChange={({ target }) => choose({ name: target.value, locale: null })}
              >
                {items.map(({ name, problems }) => (
                  <option key={name} value={name}>
                    {problems.length > 0 ? `${name} (${plural(problems.length, "problem")})` : name}
                  </option>
                ))}
              </Select>
              <Card flush className="max-md:hidden">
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
              <Workbench key={`${ofApp.app} ${shown.name}`} {...shown} />
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}
