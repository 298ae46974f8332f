"use client";

import { clsx } from "clsx";
import { Globe } from "lucide-react";
import type { ReactNode } from "react";
import { refreshOf } from "@/components/charts/time-chart";
import { useWindow } from "@/components/charts/window";
import { withParams } from "@/components/data/api";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { formatCount, formatShare, plural } from "@/components/format";
import { RowLink, TextLink } from "@/components/ui/links";
import { Card, Empty, Page } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { entriesOf } from "@/components/words";
import type { Fate } from "@/lib/intake/messages/fates";
import type { Domains } from "@/lib/reports/domains";

type Row = Domains["items"][number];

type Part = Fate | "waiting";

const PARTS: Record<Part, string> = {
  delivered: "Delivered",
  waiting: "Waiting",
  deferred: "Deferred",
  bounced: "Bounced",
  refused: "Refused",
  complaints: "Complaints",
};

/** Well above its usual, and more than a stray message or two. */
const isUnusual = (row: Row, fate: Fate): boolean =>
  fate !== "delivered" &&
  row[fate] >= 3 &&
  row[fate] / row.messages >= 0.05 + 2 * (row.usual ? row.usual[fate] / row.usual.messages : 0);

function Share({ row, part, since }: { row: Row; part: Part; since: string }): ReactNode {
  const { domain, messages, usual } = row;
  const count = row[part];
  const fate = part === "waiting" ? undefined : part;
  return (
    <div className="tabular-nums">
      {count === 0 ? (
        <span className="text-muted">0%</span>
      ) : (
        <TextLink
          href={withParams("/messages", { domain, ...(fate ? { fate } : { due: true }), since })}
          aria-label={`${formatCount(count)} ${part} at ${domain}`}
          className="inline-block whitespace-nowrap underline decoration-line-strong underline-offset-2 hover:decoration-ink max-sm:-my-3 max-sm:py-3"
        >
          <span className={clsx(fate && isUnusual(row, fate) && "font-semibold text-bad")}>
            {formatShare(count / messages)}
          </span>
          <span className="text-muted"> · {formatCount(count)}</span>
        </TextLink>
      )}
      {usual && fate && (
        <p className="whitespace-nowrap text-muted text-xs">usually {formatShare(usual[fate] / usual.messages)}</p>
      )}
    </div>
  );
}

function Domain({ row: { domain, cause }, since }: { row: Row; since: string }): ReactNode {
  return (
    <div className="min-w-0">
      <RowLink href={withParams("/messages", { domain, since })}>{domain}</RowLink>
      {cause && (
        <p title={cause} className="wrap-anywhere line-clamp-2 max-w-md text-muted text-xs">
          {cause}
        </p>
      )}
    </div>
  );
}

function DomainList({ items, since, domains }: Domains): ReactNode {
  if (items.length === 0) return <Empty icon={Globe} title="No mail in this window" />;
  const columns: Column<Row>[] = [
    { header: "Domain, and its commonest cause", cell: (row) => <Domain row={row} since={since} /> },
    { header: "Emails", kind: "number", cell: ({ messages }) => formatCount(messages) },
    ...entriesOf(PARTS).map(
      ([part, header]): Column<Row> => ({
        header,
        kind: "number",
        cell: (row) => <Share row={row} part={part} since={since} />,
      }),
    ),
  ];
  return (
    <>
      <div className="max-md:hidden">
        <Table label="Domains" rows={items} rowId={({ domain }) => domain} columns={columns} />
      </div>
      <ul aria-label="Domains" className="divide-y md:hidden">
        {items.map((row) => (
          <li key={row.domain} className="grid grid-cols-1 gap-3 p-4">
            <div className="flex justify-between gap-3">
              <Domain row={row} since={since} />
              <span className="shrink-0 text-muted tabular-nums">{plural(row.messages, "email")}</span>
            </div>
            <dl className="grid grid-cols-3 gap-3">
              {entriesOf(PARTS).map(([part, label]) => (
                <div key={part}>
                  <dt className="text-muted text-xs">{label}</dt>
                  <dd>
                    <Share row={row} part={part} since={since} />
                  </dd>
                </div>
              ))}
            </dl>
          </li>
        ))}
      </ul>
      {domains > items.length && (
        <p className="border-t px-4 py-2.5 text-muted">
          And {plural(domains - items.length, "more domain")}, with fewer failures or less mail.
        </p>
      )}
    </>
  );
}

function StillDeferred({ stillDeferred }: Domains): ReactNode {
  return (
    <Card flush title="Still deferred from before this window">
      <ul className="divide-y">
        {stillDeferred.map(({ domain, messages, cause, path }) => (
          <li key={domain} className="wrap-anywhere px-4 py-2.5">
            <TextLink href={path}>
              {plural(messages, "email")} to {domain}
            </TextLink>
            {cause && <p className="line-clamp-2 text-muted text-xs">{cause}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function DomainsPage(): ReactNode {
  const [window, windowPicker] = useWindow();
  const query = useApi<Domains>("/domains", { window }, { every: refreshOf(window) });
  return (
    <Page
      title="Recipient domains"
      description="What became of mail at each recipient domain, the most failures first. A share opens its messages."
      actions={windowPicker}
    >
      {query.data && query.data.stillDeferred.length > 0 && <StillDeferred {...query.data} />}
      <Card flush>
        <Loaded query={query}>{(domains) => <DomainList {...domains} />}</Loaded>
      </Card>
    </Page>
  );
}
