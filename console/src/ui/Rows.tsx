import { useState } from "react";
import { closeDialog, Dialog } from "./Dialog";
import { Empty } from "./layout";

interface Props {
  columns: { name: string; type?: string }[];
  rows: unknown[][];
}

const LONGEST_SHOWN = 48;

const textOf = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

export function Value({ value }: { value: unknown }) {
  if (value === null || value === undefined) return <span className="null">null</span>;
  return <span className="exact">{textOf(value)}</span>;
}

/** A value that does not fit on one line is a button, which opens it whole. */
function Cell({ column, value }: { column: string; value: unknown }) {
  const [isOpen, setOpen] = useState(false);
  const text = value === null || value === undefined ? "" : textOf(value);
  if (text.length <= LONGEST_SHOWN && !text.includes("\n")) return <Value value={value} />;
  return (
    <>
      <button className="cell" title="Open the whole value" onClick={() => setOpen(true)}>
        {text.slice(0, 200).replaceAll("\n", "↵")}
      </button>
      {isOpen && (
        <Dialog label={column} className="whole" onClose={() => setOpen(false)}>
          <div className="stack">
            <h2>{column}</h2>
            <pre className="message mono">{text}</pre>
            <div className="row end">
              <button type="button" onClick={closeDialog}>
                Close
              </button>
            </div>
          </div>
        </Dialog>
      )}
    </>
  );
}

const isNumeric = (type = "") =>
  /^(u?(tiny|small|big|huge)?int(eger)?\d*|long|float|double|decimal\(.*\))$/i.test(type);

/** Rows of a user's data, such as a query's result. */
export function Rows({ columns, rows }: Props) {
  if (rows.length === 0) return <Empty>No rows.</Empty>;
  const looks = columns.map(({ type }) => (isNumeric(type) ? "number" : undefined));
  return (
    <div className="scroll rows" tabIndex={0} role="group" aria-label="Rows">
      <table>
        <thead>
          <tr>
            {columns.map(({ name, type }, index) => (
              <th key={index} className={looks[index]} title={type}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, line) => (
            <tr key={line}>
              {row.map((value, index) => (
                <td key={index} className={looks[index]}>
                  <Cell column={columns[index]?.name ?? ""} value={value} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
