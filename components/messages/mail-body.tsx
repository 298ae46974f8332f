"use client";

import { type ReactNode, useState } from "react";
import type { MailView } from "@/lib/operations/support/mail-view";
import { Button } from "../ui/button";
import { Raw } from "../ui/page";
import { Tabs } from "../ui/tabs";
import { MailFiles } from "./mail-files";
import { MailFrame } from "./mail-frame";

const PARTS = [
  { value: "html", label: "HTML" },
  { value: "text", label: "Text" },
  { value: "headers", label: "Headers" },
] as const;

/** Only for the offer to load them. The frame's policy is what keeps them out. */
const OUTSIDE_IMAGE = /((src|srcset|background)\s*=|url\()\s*(["']|&quot;|&#x27;)?\s*(https?:)?\/\//i;

function Html({ html, url }: { html: string; url: string }): ReactNode {
  const [images, setImages] = useState(false);
  return (
    <>
      {!images && OUTSIDE_IMAGE.test(html) && (
        <div className="flex flex-wrap items-center justify-between gap-2">
          <p className="flex-1 basis-48 text-muted text-xs">
            Images from outside are not loaded. Loading them may count as the recipient opening this mail.
          </p>
          <Button size="small" onClick={() => setImages(true)}>
            Load images
          </Button>
        </div>
      )}
      <MailFrame title="The mail" src={`${url}/html${images ? "?images=true" : ""}`} />
    </>
  );
}

const headerLines = ({ from, subject, headers }: MailView): string =>
  Object.entries({ From: from, Subject: subject, ...headers })
    .map(([name, value]) => `${name}: ${value}`)
    .join("\n");

function WholeMail({ mail, url }: { mail: MailView; url: string }): ReactNode {
  const { from, subject, html, text } = mail;
  const has = { html: html?.trim(), text: text?.trim(), headers: true };
  const parts = PARTS.filter(({ value }) => has[value]);
  const [part, setPart] = useState(parts[0]?.value ?? "headers");
  return (
    <>
      <div className="flex flex-wrap items-start justify-between gap-2">
        <div className="wrap-anywhere min-w-0 flex-1 basis-48">
          <p className="font-medium">{subject || "(No subject)"}</p>
          <p className="text-muted text-xs">From {from}</p>
        </div>
        {parts.length > 1 && <Tabs label="Part" tabs={parts} value={part} onChange={setPart} />}
      </div>
      <MailFiles files={mail.attachments} url={url} />
      {parts.length === 1 && <p className="text-muted">This mail has no text.</p>}
      {part === "html" && html ? (
        <Html html={html} url={url} />
      ) : (
        <Raw>{part === "text" && text ? text : headerLines(mail)}</Raw>
      )}
    </>
  );
}

/** A mail or its outline. `path` is the route under which its HTML and its files are served. */
export function MailBody({ mail, path }: { mail: MailView; path: string }): ReactNode {
  const url = `/api/v1${path}`;
  // With a key, so that leave to load one mail's images never passes to the next.
  if (mail.readable) return <WholeMail key={url} mail={mail} url={url} />;
  return (
    <>
      <p className="wrap-anywhere">
        <span className="text-muted">From</span> {mail.from}
      </p>
      <MailFiles files={mail.attachments} url={url} />
    </>
  );
}
