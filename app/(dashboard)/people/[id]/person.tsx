"use client";

import { Eye } from "lucide-react";
import { useParams } from "next/navigation";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useHasApps } from "@/components/app-filter";
import { Causes } from "@/components/causes";
import { api } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { COLUMNS } from "@/components/messages/columns";
import { useCan } from "@/components/shell/viewer";
import { Badge, type Tone } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy-button";
import { RowLink } from "@/components/ui/links";
import { Card, Facts, Page } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { Moment } from "@/components/ui/time";
import type { ListedMessage } from "@/lib/ledger/views";
import type { Person } from "@/lib/operations/support/person";
import type { CaseView } from "@/lib/operations/support/stuck";
import type { VerificationStatus } from "@/lib/policy/vocabulary";
import { TakeButton } from "../../verifications/take-button";
import { FindingItem, useRepairing } from "./finding";
import { Notes } from "./notes";

const STATUS_TONES: Record<VerificationStatus, Tone> = {
  pending: "warn",
  verified: "good",
  rejected: "bad",
  expired: "plain",
  revoked: "plain",
};

function Verification({ verification }: { verification: CaseView }): ReactNode {
  const { status, app, accountId, reference, createdAt, expiresAt, method, ownLink, final } = verification;
  const hasApps = useHasApps();
  const proof = method === "code" ? "Code" : "Link";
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
          App: hasApps ? app : null,
          Account: <code>{accountId}</code>,
          Reference: reference && <code>{reference}</code>,
          "Signed up": <Moment time={createdAt} />,
          [`${proof} ${status === "expired" ? "expired" : "expires"}`]: final ? null : <Moment time={expiresAt} />,
          [`${proof} made by`]: ownLink ? "The app" : "Sendledger",
        }}
      />
    </Card>
  );
}

function Suppression({ entry: { stream, causes } }: { entry: Person["suppressions"][number] }): ReactNode {
  return (
    <Card title="Suppression" description={stream ? `Covers the ${stream} stream` : "Covers every stream"}>
      <Causes causes={causes} />
    </Card>
  );
}

function Case({
  person,
  asked,
  onAsk,
}: {
  person: Person;
  asked: string | null;
  onAsk(id: string | null): void;
}): ReactNode {
  const { problems, explained, reply } = person;
  const repairing = useRepairing();
  const hasApps = useHasApps();
  // Nothing green is shown beside an open problem, unless it was asked for.
  const shown = explained && (problems.length === 0 || explained.id === asked) ? explained : null;
  const above = [...problems, ...(shown ? [shown] : [])].flatMap(({ messageIds }) => messageIds);
  const columns: Column<ListedMessage>[] = [
    {
      header: "Mail",
      cell: ({ id, app, subject, template, stream, reference, copyOf }) => (
        <>
          <RowLink href={`/messages/${id}`}>{subject || template || stream}</RowLink>
          {hasApps && <span className="text-muted"> · {app}</span>}
          {copyOf && <span className="text-muted"> · a copy</span>}
          {reference && <code className="wrap-anywhere block text-muted text-xs">{reference}</code>}
        </>
      ),
    },
    COLUMNS.state,
    COLUMNS.created,
    {
      header: "Explained above",
      kind: "actions",
      cell: ({ id }) =>
        above.includes(id) ? (
          <span className="px-2 text-muted text-xs">Shown above</span>
        ) : (
          <Button size="small" onClick={() => onAsk(id)}>
            Explain
          </Button>
        ),
    },
  ];
  return (
    <>
      {problems.length > 0 && (
        <Card flush title={plural(problems.length, "open problem")}>
          <ul>
            {problems.map((finding) => (
              <FindingItem key={finding.id} finding={finding} repairing={repairing} />
            ))}
          </ul>
        </Card>
      )}
      {shown && (
        <Card flush>
          <ul>
            <FindingItem finding={shown} repairing={repairing} />
          </ul>
        </Card>
      )}
      {repairing.dialog}
      <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="grid grid-cols-1 gap-4">
          <Card title="A reply for the ticket" actions={<CopyButton text={reply} label="Copy the reply" />}>
            <blockquote className="wrap-anywhere whitespace-pre-line border-line-strong border-l-2 pl-3 leading-6">
              {reply}
            </blockquote>
          </Card>
          <Card flush title="Messages" description="The newest 50. Open one for its timeline and a preview.">
            <Table label="Messages" rows={person.messages} columns={columns} rowId={({ id }) => id} />
          </Card>
          <Notes person={person} />
        </div>
        <div className="grid grid-cols-1 gap-4">
          {person.suppressions.map((entry) => (
            <Suppression key={entry.id} entry={entry} />
          ))}
          {person.verifications
            .filter(({ id, final }, index) => !final || index === 0 || id === shown?.verificationId)
            .map((verification) => (
              <Verification key={verification.id} verification={verification} />
            ))}
        </div>
      </div>
    </>
  );
}

export function PersonPage(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const [message, setMessage] = useQueryState("message");
  const query = useApi<Person>(`/people/${id}`, { message }, { every: 2000 });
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
        <Loaded query={query}>{(person) => <Case person={person} asked={message} onAsk={setMessage} />}</Loaded>
      </div>
    </Page>
  );
}
