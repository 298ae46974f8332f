import type { ReactNode } from "react";

// HTML that is given here has no headers, so it states the policy that keeps it from loading anything.
const HEAD = `<!doctype html><meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"><base target="_blank">`;

type MailFrameProps = { title: string; html?: string; src?: string };

/** Draws a template's `html`, or the mail that the API serves at `src`. The frame runs no script and has no origin. */
export function MailFrame({ title, html, src }: MailFrameProps): ReactNode {
  return (
    <div className="h-112 min-h-32 resize-y overflow-hidden rounded-md border">
      <iframe
        key={src}
        title={title}
        sandbox="allow-popups allow-popups-to-escape-sandbox"
        src={src}
        srcDoc={html === undefined ? undefined : HEAD + html}
        className="scheme-light size-full bg-white"
      />
    </div>
  );
}
