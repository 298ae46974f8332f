import { readFile } from "node:fs/promises";
import path from "node:path";
import { marked } from "marked";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Card, Page } from "@/components/ui/page";
import { packageRoot } from "@/lib/base/package-root";

export const metadata: Metadata = { title: "Runbook" };

const PROSE = [
  "wrap-anywhere grid gap-3 [&_a]:link [&_li]:mt-1 [&_ol]:list-decimal [&_ol]:pl-5 [&_strong]:font-semibold",
  "[&_td]:border-t [&_td]:py-1.5 [&_td]:pr-4 [&_td]:align-top [&_td]:wrap-break-word",
  "[&_th]:pb-1.5 [&_th]:text-left [&_th]:font-medium [&_th]:text-muted [&_th]:text-xs [&_ul]:list-disc [&_ul]:pl-5",
].join(" ");

/** The manual's own runbook, served here so that an alert's link works with no other site. */
export default async function RunbookPage(): Promise<ReactNode> {
  const text = await readFile(path.join(packageRoot(), "docs", "runbook.md"), "utf8");
  const [, ...sections] = text.split(/^## /m);
  return (
    <Page title="Runbook" description="What each alert means, and what to do about it.">
      {sections.map((section) => {
        const [heading = "", ...body] = section.split("\n");
        const [, title, id] = /^(.*) <a id="(.*)">/.exec(heading) ?? [];
        const html = marked.parse(body.join("\n"), { async: false });
        return (
          <div key={id} id={id} className="max-w-4xl scroll-mt-20">
            <Card title={title}>
              {/* A file of this package, never a user's text. */}
              <div className={PROSE} dangerouslySetInnerHTML={{ __html: html }} />
            </Card>
          </div>
        );
      })}
    </Page>
  );
}
