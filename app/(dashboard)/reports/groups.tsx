"use client";

import { ChartColumn } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { formatCount } from "@/components/format";
import { Button } from "@/components/ui/button";
import { Empty } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import type { Volume } from "@/lib/reports/volume";
import { COLUMN_NAMES, type ColumnName } from "@/lib/reports/volume-columns";
import type { Choices } from "./choices";
import { formatRate, isRated, isWithin, LABELS, nameOf, rateOf, rowsBehind } from "./figures";
import type { Compared } from "./summary";

type Row = Volume["items"][number];

const SHOWN_AT_ONCE = 100;

/** Mail that was refused is in review too. */
const failuresIn = ({ bounced, needsReview }: Row): number => bounced + needsReview;

function sorted(rows: readonly Row[], { by }: Choices, worstFirst: boolean): Row[] {
  if (worstFirst) return rows.toSorted((a, b) => failuresIn(b) - failuresIn(a));
  return by.includes("day") ? [...rows] : rows.toSorted((a, b) => b.total - a.total);
}

interface FigureProps {
  choices: Choices;
  compared: Compared;
  row: Row;
  name: ColumnName;
}

function Figure({ choices, compared: { now, before }, row, name }: FigureProps): ReactNode {
  const rate = isRated(name) ? rateOf(row, name, now) : undefined;
  const earlier = before.items.find((other) => isWithin(row, other));
  const earlierRate = earlier && isRated(name) ? rateOf(earlier, name, before) : undefined;
  const was =
    earlier && name === "total" ? formatCount(earlier.total) : earlierRate !== undefined && formatRate(earlierRate);
  const isUnreported = name === "delivered" && rate === undefined && row.sent > 0;
  return (
    <div className="whitespace-nowrap tabular-nums">
      {row[name] === 0 ? (
        <span className="text-muted">{isUnreported ? "Not reported" : "0"}</span>
      ) : (
        <Link
          href={rowsBehind(choices, now, row, name)}
          prefetch={false}
          className="inline-block underline decoration-line-strong underline-offset-2 hover:decoration-ink max-sm:-my-3 max-sm:py-3"
        >
          {formatCount(row[name])}
          {rate !== undefined && <span className="text-muted"> · {formatRate(rate)}</span>}
        </Link>
      )}
      {was && <p className="text-muted text-xs">was {was}</p>}
    </div>
  );
}

export function Groups({
  choices,
  compared,
  worstFirst,
}: {
  choices: Choices;
  compared: Compared;
  worstFirst: boolean;
}): ReactNode {
  const [shown, setShown] = useState(SHOWN_AT_ONCE);
  const { by } = choices;
  const all = sorted(compared.now.items, choices, worstFirst);
  if (all.length === 0) return <Empty icon={ChartColumn} title="No mail in these days" />;
  const rows = all.slice(0, shown);
  const rowId = (row: Row): string => JSON.stringify(by.map((key) => row[key]));
  const figure = (row: Row, name: ColumnName): ReactNode => (
    <Figure choices={choices} compared={compared} row={row} name={name} />
  );
  const title = (row: Row): ReactNode => (
    <span className="wrap-anywhere font-medium">{by.map((key) => nameOf(row, key)).join(" · ")}</span>
  );
  const columns: Column<Row>[] = [
    { header: by.join(" and ").replace(/^./, (letter) => letter.toUpperCase()), cell: title },
    ...COLUMN_NAMES.map(
      (name): Column<Row> => ({ header: LABELS[name], kind: "number", cell: (row) => figure(row, name) }),
    ),
  ];
  return (
    <>
      <div className="max-xl:hidden">
        <Table label="Groups" rows={rows} rowId={rowId} columns={columns} />
      </div>
      <ul aria-label="Groups" className="divide-y xl:hidden">
        {rows.map((row) => (
          <li key={rowId(row)} className="grid grid-cols-1 gap-3 p-4">
            {title(row)}
            <dl className="grid grid-cols-3 gap-3 md:grid-cols-5">
              {COLUMN_NAMES.map((name) => (
                <div key={name}>
                  <dt className="text-muted text-xs">{LABELS[name]}</dt>
                  <dd>{figure(row, name)}</dd>
                </div>
              ))}
            </dl>
          </li>
        ))}
      </ul>
      {all.length > shown && (
        <div className="border-t p-2 text-center">
          <Button variant="quiet" onClick={() => setShown(shown + SHOWN_AT_ONCE)}>
            Show more
          </Button>
        </div>
      )}
    </>
  );
}
