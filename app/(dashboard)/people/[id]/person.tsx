"use client";

import { Eye } from "lucide-react";
import { useParams } from "next/navigation";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { COLUMNS } from "@/components/messages/columns";
import { useCan } from "@/components/shell/viewer";
import { Badge, type Tone } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy-button";
import { RowLink } from "@/components/ui/links";
import { Card, Facts, Page, Raw } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { Moment } from "@/components/ui/time";
import { Verdict } from "@/components/ui/verdict";
import { SUPPRESSIONS } from "@/components/words";
import type { MessageView } from "@/lib/ledger/views";
import type { Person } from "@/lib/operations/support/person";
import type { CaseView } from "@/lib/operations/support/stuck";
import type { VerificationStatus } from "@/lib/policy/vocabulary";
import { TakeButton } from "../../verifications/take-button";
import { Notes } from "./notes";
import { Remedies } from "./remedies";
import { situationOf } from "./situation";

const STATUS_TONES: Record<VerificationStatus, Tone> = {
  pending: "warn",
  verified: "good",
  rejected: "bad",
  expired: "plain",
  revoked: "plain",
};

function Verification({ verification }: { verification: CaseView }): ReactNode {
  const { status, accountId, createdAt, expiresAt, ownLink, final } = verification;
  return (
    <Card title="Verification" actions={!final && <TakeButton verification={verification} />}>
      <Facts
        facts={{
          Status: (
            <span className="capitalize">
              <Badge dot tone={STATUS_TONES[status]}>
                {status}
              </Badge>
            </span>
          ),
          Account: <code>{accountId}</code>,
          "Signed up": <Moment time={createdAt} />,
          "Link expires": final ? null : <Moment time={expiresAt} />,
          "Link made by": ownLink ? "The app" : "Sendledger",
        }}
      />
    </Card>
  );
}

function Suppression({
  entry: { reason, stream, createdAt, diagnostic },
}: {
  entry: Person["suppressions"][number];
}): ReactNode {
  return (
    <Card title="Suppression">
      <Facts
        facts={{
          Reason: SUPPRESSIONS[reason],
          Covers: stream ? `The ${stream} stream` : "All mail",
          Since: <Moment time={createdAt} />,
        }}
      />
      {diagnostic && <Raw>{diagnostic}</Raw>}
    </Card>
  );
}

function Case({ person }: { person: Person }): ReactNode {
  const [messageId, setMessageId] = useQueryState("message");
  const canAct = useCan("support");
  const situation = situationOf(person, messageId);
  if (!situation) return null;
  const columns: Column<MessageView>[] = [
    {
      header: "Mail",
      cell: ({ id, template, stream }) => <RowLink href={`/messages/${id}`}>{template ?? stream}</RowLink>,
    },
    COLUMNS.state,
    COLUMNS.created,
    {
      header: "Explained above",
      kind: "actions",
      cell: ({ id }) =>
        id === situation.message.id ? (
          <span className="px-2 text-muted text-xs">Shown above</span>
        ) : (
          <Button size="small" onClick={() => setMessageId(id)}>
            Explain
          </Button>
        ),
    },
  ];
  return (
    <>
      <Card flush>
        <Verdict tone={situation.tone} sentence={situation.happened}>
          {situation.todo}
        </Verdict>
        {canAct && <Remedies situation={situation} />}
      </Card>
      <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="grid grid-cols-1 gap-4">
          <Card title="A reply for the ticket" actions={<CopyButton text={situation.reply} label="Copy the reply" />}>
            <blockquote className="border-line-strong border-l-2 pl-3 leading-6">{situation.reply}</blockquote>
          </Card>
          <Card flush title="Messages" description="Open one for its timeline and a preview.">
            <Table label="Messages" rows={person.messages} columns={columns} rowId={({ id }) => id} />
          </Card>
          <Notes person={person} />
        </div>
        <div className="grid grid-cols-1 gap-4">
          {situation.verification && <Verification verification={situation.verification} />}
          {person.suppressions.map((entry) => (
            <Suppression key={entry.id} entry={entry} />
          ))}
        </div>
      </div>
    </>
  );
}

export function PersonPage(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const query = useApi<Person>(`/people/${id}`, undefined, { every: 2000 });
  const reveal = useAction(() => api.post<{ address: string }>(`/people/${id}/reveal`));
  const canReveal = useCan("support") && query.data && !reveal.data;
  return (
    <Page
      title={reveal.data?.address ?? query.data?.addressMasked ?? "Person"}
      actions={
        canReveal && (
          <Button onClick={() => reveal.mutate()}>
            <Eye /> Reveal the address <span className="font-normal text-muted">(audited)</span>
          </Button>
        )
      }
    >
      <div className="grid grid-cols-1 gap-4">
        <Loaded query={query}>{(person) => <Case person={person} />}</Loaded>
      </div>
    </Page>
  );
}
