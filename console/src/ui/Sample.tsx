import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { runSql } from "../api/queries";
import { sqlLink } from "../links";
import { Card, Loaded } from "./layout";
import { Rows } from "./Rows";

/** A card with the rows of a query, which is run again whenever `version` changes. */
export function Sample({ title, sql, version }: { title: string; sql: string; version: unknown }) {
  const sample = useQuery({
    queryKey: ["sample", sql, version],
    queryFn: () => runSql(sql),
    refetchOnWindowFocus: false,
    placeholderData: (rows, last) => (last?.queryKey[1] === sql ? rows : undefined),
    gcTime: 0,
  });
  return (
    <Card title={title} actions={<Link href={sqlLink(sql)}>Open in SQL</Link>}>
      <Loaded query={sample}>{(result) => <Rows {...result} />}</Loaded>
    </Card>
  );
}
