"use client";

import { UserRound } from "lucide-react";
import Link from "next/link";
import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { useHasApps } from "@/components/app-filter";
import { withParams } from "@/components/data/api";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { useMessageActions } from "@/components/messages/message-actions";
import { StateBadge } from "@/components/messages/state-badge";
import { Button } from "@/components/ui/button";
import { History } from "@/components/ui/history";
import { Notice } from "@/components/ui/notice";
import { Card, Facts, Page } from "@/components/ui/page";
import { Moment } from "@/components/ui/time";
import { Verdict } from "@/components/ui/verdict";
import { STATES } from "@/components/words";
import type { Timeline } from "@/lib/operations/support/timeline";
import { CopiesCard } from "./copies-card";
import { Preview } from "./preview";
import { tellStanding, tellStory } from "./story";

const code = (text: string | null): ReactNode => text && <code className="select-all">{text}</code>;

function Record({ timeline: { message, repeats } }: { timeline: Timeline }): ReactNode {
  const tags = Object.entries(message.tags).map(([name, value]) => (
    <Link key={name} href={withParams("/messages", { tag: `${name}:${value}` })} prefetch={false} className="link">
      {name}: {value}
    </Link>
  ));
  const hasApps = useHasApps();
  const repeated = repeats.replays + repeats.conflicts > 0;
  return (
    <Card title="Record">
      <Facts
        facts={{
          App: hasApps ? message.app : null,
          Stream: `${message.stream}${message.canary ? " (canary)" : ""}`,
          Template: message.template && `${message.template} (${message.locale})`,
          "Template version": code(message.templateVersion),
          Account: code(message.accountId),
          Reference: code(message.reference),
          Tags: tags.length > 0 ? <span className="flex flex-wrap gap-x-3">{tags}</span> : null,
          Key: code(message.idempotencyKey),
          "Key came again": repeated
            ? `${plural(repeats.replays, "replay")}, ${plural(repeats.conflicts, "conflict")}`
            : null,
          "Message id": code(message.id),
          Provider: message.provider,
          "Provider's id": code(message.providerMessageId),
          Attempts: message.attemptCount,
          Expires: <Moment time={message.expiresAt} />,
          Webhooks: (
            <Link href={withParams("/webhooks", { messageId: message.id })} prefetch={false} className="link">
              What the app was told
            </Link>
          ),
        }}
      />
    </Card>
  );
}

function Details({ timeline }: { timeline: Timeline }): ReactNode {
  const { message } = timeline;
  const { buttonsFor, dialog } = useMessageActions();
  const { sentence, next } = tellStanding(timeline);
  const failed = message.copies.filter(({ state }) => state === "needs_review" || state === "undeliverable");
  return (
    <>
      <Card flush>
        <Verdict
          tone={STATES[message.state].tone}
          sentence={sentence}
          actions={buttonsFor({ ...message, actions: timeline.offers })}
        >
          {next}
          {failed.length > 0 && (
            <span className="font-medium text-warn">
              {" "}
              {plural(failed.length, "copy has", "copies have")} failed: see below.
            </span>
          )}
        </Verdict>
      </Card>
      {message.possibleDuplicate && (
        <Notice tone="warn">
          It was sent again when a first copy may have arrived, so the recipient may have two.
        </Notice>
      )}
      {message.copyOf && (
        <Notice>
          This is one address of{" "}
          <Link href={`/messages/${message.copyOf}`} prefetch={false} className="link">
            a message with copies
          </Link>
          . The requests that they shared are in that message's timeline.
        </Notice>
      )}
      {message.copies.length > 0 && <CopiesCard copies={message.copies} />}
      <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
        <Card title="Timeline">
          <History entries={tellStory(timeline)} />
        </Card>
        <div className="grid grid-cols-1 gap-4">
          <Record timeline={timeline} />
          <Preview message={message} />
        </div>
      </div>
      {dialog}
    </>
  );
}

export function MessagePage(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const query = useApi<Timeline>(`/messages/${id}/timeline`, undefined, { every: 2000 });
  const { message, personId } = query.data ?? {};
  return (
    <Page
      title={
        message ? (
          <>
            Message to {message.toMasked} <StateBadge state={message.state} />
          </>
        ) : (
          "Message"
        )
      }
      actions={
        personId && (
          <Button asChild>
            <Link href={`/people/${personId}?message=${id}`} prefetch={false}>
              <UserRound /> All mail to this person
            </Link>
          </Button>
        )
      }
    >
      <div className="grid grid-cols-1 gap-4">
        <Loaded query={query}>{(timeline) => <Details timeline={timeline} />}</Loaded>
      </div>
    </Page>
  );
}
