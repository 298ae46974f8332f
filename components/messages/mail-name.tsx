import type { ReactNode } from "react";
import type { MessageView } from "@/lib/ledger/views";
import { AppPrefix } from "../app-filter";

/** What kind of mail a row is, and whose where there are several apps. */
export function MailName({ app, template, stream }: Pick<MessageView, "app" | "template" | "stream">): ReactNode {
  return (
    <span className="block max-w-48 truncate text-muted">
      <AppPrefix app={app} />
      {template ?? stream}
    </span>
  );
}
