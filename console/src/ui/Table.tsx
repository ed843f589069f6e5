import { ChevronRight } from "lucide-react";
import { Fragment, useEffect, useState, type ReactNode } from "react";
import { count } from "../format";
import { Empty } from "./layout";

export interface Column<Row> {
  name: string;
  cell: (row: Row) => ReactNode;
  /** `number` aligns right, `wide` takes the room that is left and wraps, `minor` is left out on a narrow screen. */
  look?: "number" | "wide" | "minor" | "number minor";
}

interface Props<Row> {
  rows: Row[];
  columns: Column<Row>[];
  empty: ReactNode;
  rowKey?: (row: Row) => string;
  isCurrent?: (row: Row) => boolean;
  /** What a row opens to. */
  detail?: (row: Row) => ReactNode;
  onOpen?: (isAnyOpen: boolean) => void;
}

const SHOWN_AT_ONCE = 100;

export function Table<Row>({ rows, columns, empty, rowKey, isCurrent, detail, onOpen }: Props<Row>) {
  const [open, setOpen] = useState<string | null>(null);
  const [shown, setShown] = useState(SHOWN_AT_ONCE);
  const isAnyOpen = rows.some((row) => rowKey?.(row) === open);
  useEffect(() => onOpen?.(isAnyOpen), [isAnyOpen, onOpen]);
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  return (
    <div className="scroll">
      <table>
        <thead>
          <tr>
            {detail && <th aria-label="Details" />}
            {columns.map(({ name, look }) => (
              <th key={name} className={look}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row, index) => {
            const key = rowKey?.(row) ?? String(index);
            return (
              <Fragment key={key}>
                <tr
                  className={detail && "opens"}
                  aria-current={isCurrent?.(row)}
                  onClick={detail && (() => setOpen(open === key ? null : key))}
                >
                  {detail && (
                    <td className="opener">
                      <button className="plain" aria-label="Details" aria-expanded={open === key}>
                        <ChevronRight />
                      </button>
                    </td>
                  )}
                  {columns.map(({ name, look, cell }) => (
                    <td key={name} className={look}>
                      {cell(row)}
                    </td>
                  ))}
                </tr>
                {detail && open === key && (
                  <tr className="detail">
                    <td colSpan={columns.length + 1}>{detail(row)}</td>
                  </tr>
                )}
              </Fragment>
            );
          })}
        </tbody>
      </table>
      {rows.length > shown && (
        <button className="plain further" onClick={() => setShown(shown + SHOWN_AT_ONCE)}>
          Show more ({count(rows.length - shown)} left)
        </button>
      )}
    </div>
  );
}
