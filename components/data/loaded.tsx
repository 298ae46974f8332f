"use client";

import { clsx } from "clsx";
import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../ui/button";

import { Empty } from "../ui/page";
import { type Column, Table, type Ticks } from "../ui/table";

import type { List } from "./hooks";

interface Reading<Data> {
  data: Data | undefined;
  error: Error | null;

  isPlaceholderData: boolean;
  refetch(): unknown;
}

function Skeleton(): ReactNode {
  return (
    <div role="status" aria-label="Loading" aria-busy className="grid gap-4 p-4 motion-safe:animate-pulse">
      {["w-1/3", "w-5/6", "w-2/3", "w-3/4"].map((width) => (
        <div key={width} className={clsx("h-4 rounded bg-line", width)} />
      ))}
    </div>
  );
}

/** The states of any view: loading, failed and loaded. When a later refresh fails, `StaleNotice` says so. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Reading<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  const { data, error, isPlaceholderData } = query;
  if (data === undefined) {
    if (!error) return <Skeleton />;
    return (
      <div role="alert">
        <Empty icon={CircleAlert} title="This could not be loaded">
          <p>{error.message}</p>
          <Button className="mt-3 text-ink" onClick={() => query.refetch()}>
            Try again
          </Button>
        </Empty>
      </div>
    );
  }
  return (
    <div aria-busy={isPlaceholderData} className="grid grid-cols-1 gap-[inherit]">
      {children(data)}
    </div>
  );
}

/** The way to a list's next page, if it has one. */
export function ShowMore<Row>({ list }: { list: List<Row> }): ReactNode {
  if (!list.hasNextPage) return null;
  return (
    <div className="border-t p-2 text-center">
      <Button variant="quiet" busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
        Show more
      </Button>
    </div>
  );
}

interface ListTableProps<Row> {
  label: string;
  list: List<Row>;
  columns: readonly Column<Row>[];
  /** Usually an `Empty`. */
  empty: ReactNode;
  ticks?: Ticks;
}

/** A list from `useList`, with its states and its further pages. Put it in a `Card flush`. */
export function ListTable<Row extends { id: string }>({ list, empty, ...table }: ListTableProps<Row>): ReactNode {
  return (
    <Loaded query={list}>
      {(rows) => (
        <>
          {rows.length === 0 ? empty : <Table rows={rows} rowId={({ id }) => id} {...table} />}
          <ShowMore list={list} />
        </>
      )}
    </Loaded>
  );
}
