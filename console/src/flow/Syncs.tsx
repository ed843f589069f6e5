import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { answer, api, type Flow, type Schemas } from "../api/client";
import { bytes, count, duration, spoken } from "../format";
import { Card, Loaded, When } from "../ui/layout";
import { Marked } from "../ui/Prose";
import { Badge, Notice } from "../ui/Status";
import { Table, type Column } from "../ui/Table";

type Sync = Schemas["Sync"];

const PAGE = 25;

function result(sync: Sync) {
  if (sync.finished_at === null) return <Badge tone="quiet">Open: {sync.phase}</Badge>;
  if (sync.error) return <Badge tone="bad">Failed</Badge>;
  return sync.stopped ? <Badge tone="quiet">Stopped</Badge> : <Badge tone="good">Done</Badge>;
}

const AMOUNTS: Column<{ duration_seconds: number; records: number; bytes: number }>[] = [
  { name: "Duration", cell: (row) => duration(row.duration_seconds), look: "number" },
  { name: "Records", cell: (row) => count(row.records), look: "number" },
  { name: "Size", cell: (row) => bytes(row.bytes), look: "number minor" },
];

const SYNCS: Column<Sync>[] = [
  { name: "Triggered", cell: (sync) => <When time={sync.triggered_at} /> },
  { name: "Result", cell: result },
  ...AMOUNTS,
  { name: "Written", cell: (sync) => count(sync.written), look: "number minor" },
  { name: "Quarantined", cell: (sync) => count(sync.quarantined), look: "number minor" },
];

const COMMITS: Column<Schemas["Commit"]>[] = [
  { name: "Commit", cell: (commit) => commit.number },
  { name: "Finished", cell: (commit) => <When time={commit.finished_at} /> },
  { name: "Shards", cell: (commit) => commit.shards, look: "number" },
  { name: "In the catalog", cell: (commit) => duration(commit.catalog_seconds), look: "number" },
  ...AMOUNTS,
];

const TASKS: Column<Schemas["Task"]>[] = [
  { name: "Stage", cell: (task) => task.stage },
  { name: "Commit", cell: (task) => task.commit },
  { name: "Worker", cell: (task) => <code>{task.worker}</code> },
  { name: "Waited", cell: (task) => duration(task.waited_seconds), look: "number" },
  { name: "CPU", cell: (task) => duration(task.cpu_seconds), look: "number" },
  { name: "Peak memory", cell: (task) => bytes(task.peak_memory), look: "number" },
  ...AMOUNTS,
];

function detail(sync: Sync) {
  const phases = Object.entries(sync.seconds_by_phase).map(([phase, time]) => `${spoken(phase)} ${duration(time)}`);
  return (
    <div className="stack">
      {sync.error && (
        <Notice tone="bad">
          <p className="message">
            <Marked text={sync.error} />
          </p>
        </Notice>
      )}
      <Card title="Commits" note={phases.join(" · ")}>
        <Table rows={sync.commits} columns={COMMITS} empty="It made no commit." />
      </Card>
      <Card title="Tasks">
        <Table rows={sync.tasks} columns={TASKS} empty="No task has finished." />
      </Card>
    </div>
  );
}

export function Syncs({ flow }: { flow: Flow }) {
  const [idle, setIdle] = useState(false);
  const [pages, setPages] = useState<string[]>([]);
  // The list is not refreshed while a row is open, because new syncs would push that row away.
  const [isHeld, setHeld] = useState(false);
  // Asking for one sync more than a page shows tells whether there is an older page.
  const query = { limit: PAGE + 1, idle, before: pages.at(-1) };
  const syncs = useQuery({
    queryKey: ["syncs", flow.name, query],
    queryFn: () => answer(api.GET("/api/v1/flows/{flow}/syncs", { params: { path: { flow: flow.name }, query } })),
    refetchInterval: !isHeld && pages.length === 0 && 2000,
    placeholderData: keepPreviousData,
  });
  const oldest = syncs.data?.syncs[PAGE] && syncs.data.syncs[PAGE - 1];
  const actions = (
    <>
      <label className="row note">
        <input type="checkbox" checked={idle} onChange={(event) => setIdle(event.target.checked)} />
        Show idle
      </label>
      <button disabled={pages.length === 0} onClick={() => setPages(pages.slice(0, -1))}>
        Newer
      </button>
      <button disabled={!oldest} onClick={() => setPages([...pages, oldest?.triggered_at ?? ""])}>
        Older
      </button>
    </>
  );
  return (
    <Card title="Syncs" note={isHeld && "Held still while one is open"} actions={actions}>
      <Loaded query={syncs}>
        {({ syncs: rows }) => (
          <Table
            rows={rows.slice(0, PAGE)}
            columns={SYNCS}
            rowKey={(sync) => sync.triggered_at}
            detail={detail}
            onOpen={setHeld}
            empty={idle ? "It has not synced yet." : "No sync has found records yet."}
          />
        )}
      </Loaded>
    </Card>
  );
}
