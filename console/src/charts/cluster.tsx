import { answer, api, type Schemas } from "../api/client";
import { bytes, percent } from "../format";
import { Chart, line, linesBy } from "./Chart";
import { useHistory } from "./range";

export const useClusterHistory = (cluster: string, flow?: string) =>
  useHistory(["cluster history", cluster, flow], (range) =>
    answer(api.GET("/api/v1/clusters/{cluster}/metrics", { params: { path: { cluster }, query: { ...range, flow } } })),
  );

/** What a cluster's page and a flow's page both show. */
export function ClusterCharts({ history, isOfFlow }: { history: Schemas["Chart"]; isOfFlow?: boolean }) {
  const shares = isOfFlow ? line(history, "share", "This flow") : linesBy(history, "share");
  const crashes = line(history, "crashes", "Crashes", "marks");
  return (
    <>
      <Chart
        title="Cluster utilization"
        times={history.times}
        lines={[...line(history, "utilization", "Total", "area"), ...shares, ...crashes]}
        format={percent}
      />
      <Chart
        title="Memory per worker"
        times={history.times}
        lines={linesBy(history, "memory_bytes", (slot) => `Worker ${slot}`)}
        format={bytes}
        empty="No worker ran in this range."
      />
    </>
  );
}
