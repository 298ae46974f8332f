import type { ReactNode } from "react";
import type { MessageView } from "@/lib/ledger/messages/views";
import { AppPrefix } from "../app-filter";

interface MailNameProps extends Pick<MessageView, "app" | "template" | "stream"> {
  subject?: string | null;
}

/** What a row's mail is about, where it is readable. Then its kind, and whose it is where there are several apps. */
export function MailName({ app, template, stream, subject }: MailNameProps): ReactNode {
  const kind = (
    <>
      <AppPrefix app={app} />
      {template ?? stream}
    </>
  );
  if (!subject) return <span className="block max-w-48 truncate text-muted">{kind}</span>;
  return (
    <div className="max-w-48 2xl:max-w-sm">
      <p title={subject} className="truncate">
        {subject}
      </p>
      <p className="truncate text-muted text-xs">{kind}</p>
    </div>
  );
}
