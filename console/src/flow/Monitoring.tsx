import { answer, api, type Flow, type Schemas } from "../api/client";
import { Chart, limit, line, linesBy } from "../charts/Chart";
import { ClusterCharts, useClusterHistory } from "../charts/cluster";
import { rangeFor, RangePicker, useHistory, UsualRange } from "../charts/range";
import { bytes, compact, duration, rate } from "../format";
import { Loaded } from "../ui/layout";

function FlowCharts({ flow, history }: { flow: Flow; history: Schemas["Chart"] }) {
  const { times } = history;
  const threshold = flow.delay_threshold
    ? limit(history, "Threshold", flow.delay_threshold * flow.every_seconds)
    : limit(history, "Interval", flow.every_seconds);
  const records = line(history, "pending_records", "Records", "area");
  const countsRecords = records.some(({ values }) => values.some(Boolean)) || flow.from.type !== "files";
  const lags = linesBy(history, "lag");
  return (
    <>
      <Chart
        title="Sync duration"
        times={times}
        lines={[...line(history, "sync_seconds", "Sync", "bars"), threshold]}
        format={duration}
      />
      <Chart
        title="Pending to write"
        times={times}
        lines={countsRecords ? records : line(history, "pending_bytes", "Bytes", "area")}
        format={countsRecords ? compact : bytes}
      />
      <Chart
        title="Delay by stage"
        times={times}
        lines={[...linesBy(history, "stage_delay_seconds"), ...line(history, "delay_seconds", "Whole flow", "area")]}
        format={duration}
      />
      <Chart
        title="Events handled by stage"
        times={times}
        lines={linesBy(history, "stage_records_per_second")}
        format={rate}
      />
      {(lags.length > 0 || ["kafka", "kinesis"].includes(flow.from.type)) && (
        <Chart title="Lag per partition" times={times} lines={lags} format={compact} />
      )}
    </>
  );
}

function Charts({ flow }: { flow: Flow }) {
  const own = useHistory(["history", flow.name], (query) =>
    answer(api.GET("/api/v1/flows/{flow}/metrics", { params: { path: { flow: flow.name }, query } })),
  );
  const cluster = useClusterHistory(flow.cluster, flow.name);
  return (
    <>
      <RangePicker />
      <div className="charts">
        <Loaded query={own}>{(history) => <FlowCharts flow={flow} history={history} />}</Loaded>
        <Loaded query={cluster}>{(history) => <ClusterCharts history={history} isOfFlow />}</Loaded>
      </div>
    </>
  );
}

export const Monitoring = ({ flow }: { flow: Flow }) => (
  <UsualRange value={rangeFor(flow.every_seconds)}>
    <Charts flow={flow} />
  </UsualRange>
);
