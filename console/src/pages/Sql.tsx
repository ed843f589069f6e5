import type { CompletionContext } from "@codemirror/autocomplete";
import { keywordCompletionSource, PostgreSQL } from "@codemirror/lang-sql";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Info, Play, Table2 } from "lucide-react";
import { useEffect } from "react";
import { Link, useSearchParams } from "wouter";
import { answer, api } from "../api/client";
import { describeTable, queries, runSql } from "../api/queries";
import { columnOption, WORD, wordToComplete } from "../editor/completion";
import { compact, counted, duration, sqlName } from "../format";
import { tableLink } from "../links";
import { CodeArea } from "../ui/CodeArea";
import { Kept, useKept } from "../ui/kept";
import { Card, Empty, Loaded, Page } from "../ui/layout";
import { Rows } from "../ui/Rows";
import { Notice } from "../ui/Status";

const keptSql = new Kept<string>();

const TABLES = { queryKey: ["tables"], queryFn: () => answer(api.GET("/api/v1/tables")) };
const keywords = keywordCompletionSource(PostgreSQL);

const columnsOf = (table: string) =>
  queries.query({ queryKey: ["table", table], queryFn: () => describeTable(table), staleTime: 60_000 });

/** Tables, the columns of those that the query names, and SQL's own words. */
async function completeSql(context: CompletionContext) {
  const word = wordToComplete(context);
  if (!word) return null;
  const { tables } = await queries.query({ ...TABLES, staleTime: 60_000 });
  const words = new Set(
    context.state.doc
      .toString()
      .replaceAll('"', "")
      .match(/[\w.]+/g),
  );
  const named = await Promise.all(tables.filter(({ name }) => words.has(name)).map(({ name }) => columnsOf(name)));
  const options = [
    ...named.flatMap(({ columns }) => columns.map((column) => ({ ...columnOption(column), boost: 2 }))),
    ...tables.map(({ name }) => ({ label: name, detail: "table", boost: 1 })),
    ...((await keywords(context))?.options ?? []),
  ];
  return { from: word.from, options, validFor: WORD };
}

const sampleOf = (table: string) => `select * from ${sqlName(table)} limit 100`;
const isSample = (sql: string) => /^(select \* from "\S+" limit 100)?$/.test(sql.trim());

function Tables({ onChoose }: { onChoose: (name: string) => void }) {
  const tables = useQuery(TABLES);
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
  const sql = useKept(keptSql) ?? "";
  const setSql = (text: string) => keptSql.set("", text);
  const linked = search.get("q");
  useEffect(() => {
    // Back comes here with the query that was last run, which must not replace what was typed since.
    if (linked !== null && linked !== keptSql.get("linked")) keptSql.set("", linked);
    keptSql.set("linked", linked ?? keptSql.get("linked"));
  }, [linked]);
  const { mutate, data, error, isPending, variables } = useMutation({
    async mutationFn(q: string) {
      keptSql.set("linked", q);
      // A server refuses a very long address.
      setSearch(q.length < 2000 ? { q } : {}, { replace: true });
      const start = performance.now();
      return { ...(await runSql(q)), seconds: (performance.now() - start) / 1000 };
    },
  });
  function run(text = sql) {
    if (text.trim() !== "" && !isPending) mutate(text);
  }
  function showRows(table: string) {
    if (isSample(sql)) setSql(sampleOf(table));
    run(sampleOf(table));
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
            <CodeArea
              label="SQL"
              value={sql}
              onChange={setSql}
              onRun={() => run()}
              language={PostgreSQL.language}
              complete={completeSql}
              leastLines={6}
            />
          </Card>
          {error && (
            <Notice tone="bad">
              <p className="message mono">{error.message}</p>
            </Notice>
          )}
          {data && (
            <Card
              title="Result"
              note={`${variables === sql ? "" : `${variables.slice(0, 60)}: `}${data.truncated ? "The first " : ""}${counted(data.rows.length, "row")}, in ${duration(data.seconds)}`}
            >
              <Rows columns={data.columns} rows={data.rows} />
            </Card>
          )}
        </div>
        <Tables onChoose={showRows} />
      </div>
    </Page>
  );
}
