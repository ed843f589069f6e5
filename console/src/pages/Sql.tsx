import { useMutation, useQuery } from "@tanstack/react-query";
import { Info, Play, Table2 } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "wouter";
import { answer, api } from "../api/client";
import { runSql } from "../api/queries";
import { compact, counted, duration } from "../format";
import { sqlName, tableLink } from "../links";
import { CodeArea } from "../ui/CodeArea";
import { Card, Empty, Loaded, Page } from "../ui/layout";
import { Rows } from "../ui/Rows";
import { Notice } from "../ui/Status";

function Tables({ onChoose }: { onChoose: (name: string) => void }) {
  const tables = useQuery({ queryKey: ["tables"], queryFn: () => answer(api.GET("/api/v1/tables")) });
  return (
    <Card title="Tables">
      <Loaded query={tables}>
        {({ tables: all }) => (
          <ul className="tables">
            {all.length === 0 && <Empty>No tables yet.</Empty>}
            {all.map(({ name, rows }) => (
              <li key={name}>
                <button className="plain name" title={name} onClick={() => onChoose(name)}>
                  <Table2 className="kind" />
                  <span>{name}</span>
                </button>
                <small title="Rows">{compact(rows)}</small>
                <Link className="button plain" href={tableLink(name)} aria-label={`Describe ${name}`}>
                  <Info />
                </Link>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

/** A query in the address is shown but not run: a link may be anyone's. */
export function Sql() {
  const [search, setSearch] = useSearchParams();
  const [sql, setSql] = useState(search.get("q") ?? "");
  const { mutate, data, error, isPending } = useMutation({
    async mutationFn(q: string) {
      // A server refuses a very long address.
      setSearch(q.length < 2000 ? { q } : {}, { replace: true });
      const start = performance.now();
      return { ...(await runSql(q)), seconds: (performance.now() - start) / 1000 };
    },
  });
  function run(text = sql) {
    setSql(text);
    if (text.trim() !== "" && !isPending) mutate(text);
  }
  const actions = (
    <button className="primary" title="Ctrl+Enter" aria-busy={isPending} onClick={() => run()}>
      <Play />
      Run
    </button>
  );
  return (
    <Page title="SQL">
      <div className="beside">
        <div className="stack">
          <Card title="Query" note="One SELECT in DuckDB's SQL, over namespace.table" actions={actions}>
            <CodeArea label="SQL" value={sql} onChange={setSql} onRun={run} leastLines={6} />
          </Card>
          {error && (
            <Notice tone="bad">
              <p className="message mono">{error.message}</p>
            </Notice>
          )}
          {data && (
            <Card
              title="Result"
              note={`${data.truncated ? "The first " : ""}${counted(data.rows.length, "row")}, in ${duration(data.seconds)}`}
            >
              <Rows columns={data.columns} rows={data.rows} />
            </Card>
          )}
        </div>
        <Tables onChoose={(name) => run(`select * from ${sqlName(name)} limit 100`)} />
      </div>
    </Page>
  );
}
