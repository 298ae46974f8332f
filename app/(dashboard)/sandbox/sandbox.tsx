"use client";

import { clsx } from "clsx";
import { MailOpen, Send, Trash2 } from "lucide-react";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { api, withParams } from "@/components/data/api";
import { type List, useAction, useApi, useList } from "@/components/data/hooks";
import { Loaded, ShowMore } from "@/components/data/loaded";
import { MailBody } from "@/components/messages/mail-body";
import { useInstallation } from "@/components/shell/installation";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Card, Empty, Page } from "@/components/ui/page";
import { Ago } from "@/components/ui/time";
import type { Inbox, InboxEntry, InboxMail } from "@/lib/trials/sandbox-inbox";
import { SendTest } from "./send-test";

function OpenMail({ id }: { id: string }): ReactNode {
  const path = `/sandbox/inbox/${encodeURIComponent(id)}`;
  const query = useApi<InboxMail>(path, undefined, { every: false });
  return (
    <Card title={query.data && `To ${query.data.to}`}>
      <Loaded query={query}>
        {(mail) => (
          <>
            <MailBody mail={mail} path={path} />
            {!mail.readable && (
              <Notice>A real provider is set up too, so only the mail of readable streams is shown whole.</Notice>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

interface EntriesProps {
  list: List<InboxEntry>;
  openId: string | null;
  onOpen(id: string): void;
}

function Entries({ list, openId, onOpen }: EntriesProps): ReactNode {
  return (
    <div className="max-h-64 overflow-y-auto md:max-h-[70dvh]">
      <ul aria-label="Inbox" className="divide-y">
        {list.data?.map(({ id, to, subject, receivedAt }) => (
          <li key={id}>
            <button
              type="button"
              aria-current={id === openId}
              onClick={() => onOpen(id)}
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
      <ShowMore list={list} />
    </div>
  );
}

function EmptyInbox({ to, onEmptied, onClose }: { to: string; onEmptied(): void; onClose(): void }): ReactNode {
  const empty = useAction(() => api.delete(withParams("/sandbox/inbox", { to })), { inline: true, onDone: onEmptied });
  return (
    <FormDialog
      title={to ? `Remove the mail to ${to}?` : "Empty the inbox?"}
      description="The messages stay in the ledger. A test that is waiting for one of these mails will not find it."
      submit={to ? "Remove" : "Empty"}
      variant="danger"
      action={empty}
      onSubmit={() => empty.mutate()}
      onClose={onClose}
    />
  );
}

function TestDialog({ onClose }: { onClose(): void }): ReactNode {
  const inbox = useApi<Inbox>("/sandbox/inbox", { limit: 1 }, { every: false }).data;
  return inbox && <SendTest scenarios={inbox.scenarios} onClose={onClose} />;
}

export function Sandbox(): ReactNode {
  // An address stays out of the URL.
  const [to, setTo] = useState("");
  const [openId, setOpenId] = useQueryState("mail");
  const [dialog, setDialog] = useState<"test" | "empty" | null>(null);
  const list = useList<InboxEntry>("/sandbox/inbox", { to }, { every: 2000 });
  // With a real provider in the settings, a test could leave the building.
  const { providers, sandboxes } = useInstallation();
  const close = (): void => setDialog(null);
  const emptied = (): void => {
    close();
    void setOpenId(null);
  };
  return (
    <Page
      title="Sandbox inbox"
      description="Mail as its recipient would get it."
      actions={
        <>
          <form
            onSubmit={(event) => {
              event.preventDefault();
              setTo(String(new FormData(event.currentTarget).get("to")));
            }}
          >
            <Input
              name="to"
              type="email"
              aria-label="Filter by recipient"
              placeholder="An address, then Enter"
              autoComplete="off"
              onChange={({ target }) => target.value || setTo("")}
            />
          </form>
          {Boolean(list.data?.length) && (
            <Button onClick={() => setDialog("empty")}>
              <Trash2 /> {to ? "Remove these" : "Empty"}
            </Button>
          )}
          {list.data && providers.length === sandboxes.length && (
            <Button variant="primary" onClick={() => setDialog("test")}>
              <Send /> Send a test
            </Button>
          )}
        </>
      }
    >
      <Loaded query={list}>
        {(items) =>
          items.length === 0 ? (
            <Card flush>
              <Empty title={to ? "No mail to this address" : "No mail yet"}>
                Send a test, or post a message to the API. The inbox starts empty after each restart, and shows only
                what this process sent: mail that a separate worker sends is not here.
              </Empty>
            </Card>
          ) : (
            <div className="grid grid-cols-1 items-start gap-4 md:grid-cols-[20rem_minmax(0,1fr)]">
              <Card flush>
                <Entries list={list} openId={openId} onOpen={setOpenId} />
              </Card>
              {openId ? (
                <OpenMail id={openId} />
              ) : (
                <Card flush>
                  <Empty icon={MailOpen} title="Choose a mail to read it" />
                </Card>
              )}
            </div>
          )
        }
      </Loaded>
      {dialog === "test" && <TestDialog onClose={close} />}
      {dialog === "empty" && <EmptyInbox to={to} onEmptied={emptied} onClose={close} />}
    </Page>
  );
}
