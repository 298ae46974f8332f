import type { ReactNode } from "react";

// The frame runs no script and has no origin. Its own policy keeps it from loading anything, such as a tracking pixel.
const HEAD = `<!doctype html><meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"><base target="_blank">`;

export function MailFrame({ title, html }: { title: string; html: string }): ReactNode {
  return (
    <iframe
      title={title}
      sandbox="allow-popups allow-popups-to-escape-sandbox"
      srcDoc={HEAD + html}
      className="scheme-light h-112 w-full rounded-md border bg-white"
    />
  );
}
