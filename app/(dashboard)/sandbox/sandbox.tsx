"use client";

import { clsx } from "clsx";
import { MailOpen, Send } from "lucide-react";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { MailBody } from "@/components/messages/mail-body";
import { useInstallation } from "@/components/shell/installation";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { Card, Empty, Page, Raw } from "@/components/ui/page";
import { Ago } from "@/components/ui/time";
import type { Inbox, InboxMail } from "@/lib/trials/sandbox-inbox";
import { SendTest } from "./send-test";

const headerLines = ({ headers }: InboxMail): string =>
  Object.entries(headers)
    .map(([name, value]) => `${name}: ${value}`)
    .join("\n");

function OpenMail({ id }: { id: string }): ReactNode {
  const query = useApi<InboxMail>(`/sandbox/inbox/${encodeURIComponent(id)}`, undefined, { every: false });
  return (
    <Card title={query.data && `To ${query.data.to}`}>
      <Loaded query={query}>
        {(mail) => (
          <>
            {mail.linksHidden && <Notice>Links and codes are hidden, because a real provider is set up too.</Notice>}
            <MailBody mail={mail} />
            {headerLines(mail) && <Raw>{headerLines(mail)}</Raw>}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Mailbox({ items }: Pick<Inbox, "items">): ReactNode {
  const [openId, setOpenId] = useQueryState("mail");
  if (items.length === 0)
    return (
      <Card flush>
        <Empty title="No mail yet">
          Send a test, or post a message to the API. The inbox starts empty after each restart, and shows only what this
          process sent: mail that a separate worker sends is not here.
        </Empty>
      </Card>
    );
  return (
    <div className="grid grid-cols-1 items-start gap-4 md:grid-cols-[20rem_minmax(0,1fr)]">
      <Card flush>
        <ul aria-label="Inbox" className="max-h-64 divide-y overflow-y-auto md:max-h-[70dvh]">
          {items.map(({ id, to, subject, receivedAt }) => (
            <li key={id}>
              <button
                type="button"
                aria-current={id === openId}
                onClick={() => setOpenId(id)}
                className={clsx(
                  "block w-full px-4 py-2.5 text-left -outline-offset-2",
                  id === openId ? "bg-accent-soft" : "hover:bg-canvas",
                )}
              >
                <span className="flex items-baseline justify-between gap-2">
                  <span className="truncate font-medium">{to}</span>{" "}
                  <span className="text-muted text-xs">
                    <Ago time={receivedAt} />
                  </span>
                </span>
                <span className="block truncate text-muted">{subject}</span>
              </button>
            </li>
          ))}
        </ul>
      </Card>
      {openId ? (
        <OpenMail id={openId} />
      ) : (
        <Card flush>
          <Empty icon={MailOpen} title="Choose a mail to read it" />
        </Card>
      )}
    </div>
  );
}

export function Sandbox(): ReactNode {
  const inbox = useApi<Inbox>("/sandbox/inbox", undefined, { every: 2000 });
  const [sending, setSending] = useState(false);
  // With a real provider in the settings, a test could leave the building.
  const { providers, sandboxes } = useInstallation();
  const canTest = inbox.data && providers.length === sandboxes.length;
  return (
    <Page
      title="Sandbox inbox"
      description="Mail as its recipient would get it."
      actions={
        canTest && (
          <Button variant="primary" onClick={() => setSending(true)}>
            <Send /> Send a test
          </Button>
        )
      }
    >
      <Loaded query={inbox}>{({ items }) => <Mailbox items={items} />}</Loaded>
      {sending && <SendTest scenarios={inbox.data?.scenarios ?? []} onClose={() => setSending(false)} />}
    </Page>
  );
}
