import { clsx } from "clsx";
import type { ReactNode } from "react";
import { Checkbox } from "./field";

export interface Column<Row> {
  header: string;
  cell(row: Row): ReactNode;
  /** `number` and `actions` align right, and `actions` shows its header to screen readers only. */
  kind?: "number" | "actions";
  /** Left out on screens narrower than this. */
  from?: keyof typeof SHOWN_FROM;
}

const SHOWN_FROM = { sm: "max-sm:hidden", md: "max-md:hidden", lg: "max-lg:hidden", xl: "max-xl:hidden" };

// Text that may break anywhere lets a narrow table squeeze its column to a few letters. So on a phone such a cell asks
// for the width of its longest word, up to a limit, and then fills whatever its column is given.
const WHOLE_WORDS = "max-sm:min-w-full max-sm:has-[.wrap-anywhere]:max-w-[28vw] max-sm:**:wrap-break-word";

export interface Ticks {
  ids: ReadonlySet<string>;
  set(ids: ReadonlySet<string>): void;
}

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  columns: readonly Column<Row>[];
  rowId(row: Row): string;
  /** Adds a column of checkboxes. */
  ticks?: Ticks;
}

function cellLook({ kind, from }: Pick<Column<never>, "kind" | "from">): string {
  return clsx(
    "px-2 first:pl-4 last:pr-4 sm:px-3",
    kind ? "text-right tabular-nums" : "text-left",
    kind === "actions" && "w-px whitespace-nowrap",
    from && SHOWN_FROM[from],
  );
}

export function Table<Row>({ label, rows, columns, rowId, ticks }: TableProps<Row>): ReactNode {
  const ids = rows.map(rowId);
  const allTicked = ids.length > 0 && ids.every((id) => ticks?.ids.has(id));
  const toggle = (id: string): void =>
    ticks?.set(new Set(ids.filter((other) => (other === id) !== ticks.ids.has(other))));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a table that scrolls sideways must do so by keyboard too
    <div tabIndex={0} className="relative overflow-x-auto -outline-offset-2">
      <table aria-label={label} className="w-full">
        <thead>
          <tr className="h-9 text-muted text-xs">
            {ticks && (
              <th className="w-px pl-4">
                <span className="sr-only">Ticked</span>
                <Checkbox
                  aria-label="Tick every row shown"
                  checked={allTicked}
                  onChange={() => ticks.set(new Set(allTicked ? [] : ids))}
                />
              </th>
            )}
            {columns.map((column) => (
              <th key={column.header} className={clsx("whitespace-nowrap font-medium", cellLook(column))}>
                <span className={clsx(column.kind === "actions" && "sr-only")}>{column.header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr
              key={rowId(row)}
              className={clsx("h-10 border-t", ticks?.ids.has(rowId(row)) ? "bg-accent-soft/60" : "hover:bg-canvas")}
            >
              {ticks && (
                <td className="pl-4">
                  <Checkbox
                    aria-label={`Tick row ${index + 1}`}
                    checked={ticks.ids.has(rowId(row))}
                    onChange={() => toggle(rowId(row))}
                  />
                </td>
              )}
              {columns.map((column) => (
                <td key={column.header} className={clsx("py-1.5", cellLook(column))}>
                  <div className={WHOLE_WORDS}>{column.cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
