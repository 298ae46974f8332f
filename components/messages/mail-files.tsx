import { Image, Paperclip } from "lucide-react";
import type { ReactNode } from "react";
import type { MailView } from "@/lib/operations/support/mail-view";

function formatSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} KB` : `${(bytes / 1_000_000).toFixed(1)} MB`;
}

/** A mail's files, to download from under `url`. Those of an outline have no names, and cannot be downloaded. */
export function MailFiles({ files, url }: { files: MailView["attachments"]; url: string }): ReactNode {
  if (files.length === 0) return null;
  return (
    <ul aria-label="Files" className="divide-y rounded-md border">
      {files.map(({ filename, contentType, size, inline }, index) => {
        const Icon = inline ? Image : Paperclip;
        return (
          <li key={index} className="flex flex-wrap items-center gap-x-2 px-3 py-2">
            <Icon className="size-4 shrink-0 text-muted" />
            {filename !== null && (
              <a href={`${url}/attachments/${index}`} download className="link wrap-anywhere min-w-0">
                {filename}
              </a>
            )}
            <span className="wrap-anywhere min-w-0 text-muted text-xs">
              {contentType} · {formatSize(size)}
              {inline && " · inline"}
            </span>
          </li>
        );
      })}
    </ul>
  );
}
