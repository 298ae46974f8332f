"use client";

import { Eye } from "lucide-react";
import { useParams } from "next/navigation";
import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { useHasApps } from "@/components/app-filter";
import { Causes } from "@/components/causes";
import { api } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { COLUMNS } from "@/components/messages/columns";
import { useCan } from "@/components/shell/viewer";
import { Badge, type Tone } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { RowLink } from "@/components/ui/links";
import { Card, Facts, Page } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { Moment } from "@/components/ui/time";
import type { ListedMessage } from "@/lib/ledger/messages/views";
import type { Person } from "@/lib/operations/support/person";
import type { CaseView } from "@/lib/operations/support/stuck";
import type { VerificationStatus } from "@/lib/policy/vocabulary";
import { TakeButton } from "../../verifications/take-button";
import { Cases } from "./cases";
import { Notes } from "./notes";

const STATUSES: Record<VerificationStatus, { label: string; tone: Tone }> = {
  pending: { label: "Not confirmed yet", tone: "warn" },
  verified: { label: "Confirmed", tone: "good" },
  rejected: { label: "Mail did not arrive", tone: "bad" },
  expired: { label: "Expired", tone: "plain" },
  revoked: { label: "Replaced", tone: "plain" },
};

const ENDED = { label: "Ended unconfirmed", tone: "plain" } as const;

function Verification({ verification }: { verification: CaseView }): ReactNode {
  const { status, app, accountId, reference, createdAt, expiresAt, method, ownLink, final } = verification;
  const hasApps = useHasApps();
  const { label, tone } = final && status === "rejected" ? ENDED : STATUSES[status];
  const proof = method === "code" ? "Code" : "Link";
  return (
    <Card title="Verification" actions={!final && <TakeButton verification={verification} />}>
      <Facts
        facts={{
          Status: (
            <Badge dot tone={tone}>
              {label}
            </Badge>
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
    <Card title="Suppression" description={stream ? `Covers only ${stream} mail` : "Covers every kind of mail"}>
      <Causes causes={causes} />
    </Card>
  );
}

function Records({ person, onAsk }: { person: Person; onAsk(id: string): void }): ReactNode {
  const [first] = person.cases;
  const hasApps = useHasApps();
  const columns: Column<ListedMessage>[] = [
    {
      header: "Mail",
      cell: ({ id, app, subject, template, stream, reference, accountId, copyOf }) => (
        <>
          <RowLink href={`/messages/${id}`}>{subject || template || stream}</RowLink>
          {hasApps && <span className="text-muted"> · {app}</span>}
          {copyOf && <span className="text-muted"> · a copy</span>}
          <code className="wrap-anywhere block text-muted text-xs">
            {[reference, accountId].filter(Boolean).join(" · ")}
          </code>
        </>
      ),
    },
    COLUMNS.state,
    COLUMNS.created,
    {
      header: "Explained above",
      kind: "actions",
      cell: ({ id }) =>
        first?.messageIds.includes(id) ? (
          <span className="text-muted text-xs sm:px-2">Shown above</span>
        ) : (
          <Button size="small" onClick={() => onAsk(id)}>
            Explain
          </Button>
        ),
    },
  ];
  const isFirst = ({ id }: CaseView): boolean => id === first?.verificationId;
  const signUps = [
    ...person.verifications.filter(isFirst),
    ...person.verifications.filter((one) => !one.final && !isFirst(one)),
  ];
  return (
    <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
      <div className="grid grid-cols-1 gap-4">
        {person.messages.length > 0 && (
          <Card flush title="Messages" description="The newest 50. Open one for its timeline.">
            <Table label="Messages" rows={person.messages} columns={columns} rowId={({ id }) => id} />
          </Card>
        )}
        <Notes person={person} />
      </div>
      <div className="grid grid-cols-1 gap-4">
        {person.suppressions.map((entry) => (
          <Suppression key={entry.id} entry={entry} />
        ))}
        {signUps.map((verification) => (
          <Verification key={verification.id} verification={verification} />
        ))}
      </div>
    </div>
  );
}

/** The link that led here chooses the case on top. */
const ASKED = { message: parseAsString, verification: parseAsString, account: parseAsString };

export function PersonPage(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const [asked, setAsked] = useQueryStates(ASKED, { scroll: true });
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const query = useApi<Person>(`/people/${id}`, { ...asked, timeZone }, { every: 2000 });
  const reveal = useAction(() => api.post<{ address: string }>(`/people/${id}/reveal`));
  const canReveal = useCan("support") && query.data && !reveal.data;
  return (
    <Page
      title={reveal.data?.address ?? query.data?.addressMasked ?? "Person"}
      actions={
        canReveal && (
          <Button onClick={() => reveal.mutate()}>
            <Eye /> Reveal the address <span className="font-normal text-muted">(recorded)</span>
          </Button>
        )
      }
    >
      <div className="grid grid-cols-1 gap-4">
        <Loaded query={query}>
          {(person) => (
            <>
              <Cases person={person} />
              <Records person={person} onAsk={(message) => setAsked({ message, verification: null, account: null })} />
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
