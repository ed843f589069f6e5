import { Empty } from "./layout";

interface Props {
  columns: { name: string; type?: string }[];
  rows: unknown[][];
}

export function Value({ value }: { value: unknown }) {
  if (value === null || value === undefined) return <span className="null">null</span>;
  return typeof value === "string" ? value : JSON.stringify(value);
}

const isNumeric = (type = "") =>
  /^(u?(tiny|small|big|huge)?int(eger)?\d*|long|float|double|decimal\(.*\))$/i.test(type);

/** Users' own rows. */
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
                  <Value value={value} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
