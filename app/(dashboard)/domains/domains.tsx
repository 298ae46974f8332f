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

const FATES: Record<Fate, string> = {
  delivered: "Delivered",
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

function Share({ row, fate, since }: { row: Row; fate: Fate; since: string }): ReactNode {
  const { domain, messages, usual } = row;
  const count = row[fate];
  return (
    <div className="tabular-nums">
      {count === 0 ? (
        <span className="text-muted">0%</span>
      ) : (
        <TextLink
          href={withParams("/messages", { domain, fate, since })}
          aria-label={`${formatCount(count)} ${fate} at ${domain}`}
          className="inline-block whitespace-nowrap underline decoration-line-strong underline-offset-2 hover:decoration-ink max-sm:-my-3 max-sm:py-3"
        >
          <span className={clsx(isUnusual(row, fate) && "font-semibold text-bad")}>
            {formatShare(count / messages)}
          </span>
          <span className="text-muted"> · {formatCount(count)}</span>
        </TextLink>
      )}
      {usual && (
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
    ...entriesOf(FATES).map(
      ([fate, header]): Column<Row> => ({
        header,
        kind: "number",
        cell: (row) => <Share row={row} fate={fate} since={since} />,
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
            <Domain row={row} since={since} />
            <dl className="grid grid-cols-3 gap-3">
              <div>
                <dt className="text-muted text-xs">Messages</dt>
                <dd className="tabular-nums">{formatCount(row.messages)}</dd>
              </div>
              {entriesOf(FATES).map(([fate, label]) => (
                <div key={fate}>
                  <dt className="text-muted text-xs">{label}</dt>
                  <dd>
                    <Share row={row} fate={fate} since={since} />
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

function StillDeferred({ stillDeferred, since }: Domains): ReactNode {
  return (
    <Card flush title="Still deferred from before this window">
      <ul className="divide-y">
        {stillDeferred.map(({ domain, messages, cause }) => (
          <li key={domain} className="wrap-anywhere px-4 py-2.5">
            <TextLink href={withParams("/messages", { domain, fate: "deferred", until: since })}>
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
