import { Send } from "lucide-react";
import { Link } from "wouter";
import { answer, api, type Schemas } from "../api/client";
import { useLive } from "../api/queries";
import { counted, duration, spoken } from "../format";
import { flowLink } from "../links";
import { ActionButton } from "../ui/actions";
import { Card, Loaded, Page, When } from "../ui/layout";
import { Marked } from "../ui/Prose";
import { Badge, type Tone } from "../ui/Status";
import { Table, type Column } from "../ui/Table";
import { AddDestination, ChangeDestination, type Destination } from "./destinations";

function state(destination: Destination) {
  if (destination.last_error) return <Badge tone="bad">Failing</Badge>;
  if (!destination.last_sent_at) return <Badge tone="quiet">Nothing sent</Badge>;
  // UDP does not say whether anything arrived.
  return <Badge tone="good">{destination.type === "statsd" ? "Sent" : "Delivered"}</Badge>;
}

function schedule(destination: Destination) {
  if ("every_seconds" in destination) return `, every ${duration(destination.every_seconds)}`;
  return destination.waiting > 0 && `, ${counted(destination.waiting, "message")} waiting`;
}

const columnsFor = (route: "notifications" | "reports"): Column<Destination>[] => [
  { name: "State", cell: state, look: "minor" },
  {
    name: "To",
    cell: (each) => (
      <p className="message">
        <b>{each.type}</b>
        {schedule(each)}
        <small className="mono">{each.target}</small>
        {each.last_error && <small className="bad">{each.last_error}</small>}
      </p>
    ),
    look: "wide",
  },
  { name: "Last sent", cell: ({ last_sent_at }) => <When time={last_sent_at} />, look: "number minor" },
  {
    name: "",
    cell: (each) => (
      <div className="row end destination">
        <ActionButton
          icon={Send}
          act={() =>
            answer(api.POST(`/api/v1/${route}/{index}/test`, { params: { path: { index: each.index } } })).then(
              () => "The test was sent.",
            )
          }
        >
          Send a test
        </ActionButton>
        <ChangeDestination section={route === "reports" ? route : "notify"} destination={each} />
      </div>
    ),
  },
];

const TONES: Record<Schemas["Notification"]["event"], Tone> = {
  delayed: "warn",
  alert: "warn",
  failed: "bad",
  recovered: "good",
  test: "quiet",
};

const SENT: Column<Schemas["Notification"]>[] = [
  { name: "Time", cell: ({ at }) => <When time={at} /> },
  { name: "Event", cell: ({ event }) => <Badge tone={TONES[event]}>{spoken(event)}</Badge> },
  {
    name: "Flow",
    cell: ({ flow, event }) => event !== "test" && <Link href={flowLink(flow)}>{flow}</Link>,
    look: "minor",
  },
  { name: "Message", cell: ({ summary }) => <Marked text={summary} />, look: "wide" },
];

export function Notifications() {
  const notify = useLive(["notifications"], () => answer(api.GET("/api/v1/notifications")), 5);
  const reports = useLive(["reports"], () => answer(api.GET("/api/v1/reports")), 5);
  return (
    <Page title="Notifications and reports">
      <Card title="Notifications" actions={<AddDestination section="notify" />}>
        <Loaded query={notify}>
          {({ receivers }) => (
            <Table
              rows={receivers}
              columns={columnsFor("notifications")}
              empty="No one is told when a flow is delayed, fails or recovers."
            />
          )}
        </Loaded>
      </Card>
      <Card title="Reports" actions={<AddDestination section="reports" />}>
        <Loaded query={reports}>
          {(found) => (
            <Table
              rows={found.reports}
              columns={columnsFor("reports")}
              empty="Metrics are pushed nowhere. Prometheus can scrape /metrics."
            />
          )}
        </Loaded>
      </Card>
      <Card title="Recent notifications">
        <Loaded query={notify}>
          {(found) => <Table rows={found.notifications} columns={SENT} empty="None yet." />}
        </Loaded>
      </Card>
    </Page>
  );
}
