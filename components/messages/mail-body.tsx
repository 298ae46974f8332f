"use client";

import { type ReactNode, useState } from "react";
import type { MailView } from "@/lib/operations/support/hide-secrets";
import { Raw } from "../ui/page";
import { Tabs } from "../ui/tabs";
import { MailFrame } from "./mail-frame";

const PARTS = [
  { value: "html", label: "HTML" },
  { value: "text", label: "Text" },
] as const;

export function MailBody({ mail: { from, subject, html, text } }: { mail: MailView }): ReactNode {
  const [part, setPart] = useState<"html" | "text">("html");
  return (
    <>
      <div className="flex flex-wrap items-start justify-between gap-2">
        <div className="wrap-anywhere min-w-0">
          <p className="font-medium">{subject}</p>
          <p className="text-muted text-xs">From {from}</p>
        </div>
        {html && text && <Tabs label="Part" tabs={PARTS} value={part} onChange={setPart} />}
      </div>
      {html && (part === "html" || !text) ? <MailFrame title="The mail" html={html} /> : <Raw>{text ?? ""}</Raw>}
    </>
  );
}
