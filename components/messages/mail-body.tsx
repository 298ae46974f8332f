"use client";

import { type ReactNode, useState } from "react";
import type { MailView } from "@/lib/signals/hide-secrets";
import { Raw } from "../ui/page";
import { Tabs } from "../ui/tabs";

// The frame runs no script and has no origin. Its own policy keeps it from loading anything, such as a tracking pixel.
const HEAD = `<!doctype html><meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"><base target="_blank">`;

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
      {html && (part === "html" || !text) ? (
        <iframe
          title="The mail"
          sandbox="allow-popups allow-popups-to-escape-sandbox"
          srcDoc={HEAD + html}
          className="scheme-light h-104 w-full rounded-md border bg-white"
        />
      ) : (
        <Raw>{text ?? ""}</Raw>
      )}
    </>
  );
}
