import { Link, Route, Switch } from "wouter";
import { Refusal } from "../api/client";
import { useSession } from "../api/queries";
import { NewFlow } from "../builder/NewFlow";
import { FlowPage } from "../flow/FlowPage";
import { Home } from "../home/Home";
import { fromLink } from "../links";
import { Clusters } from "../pages/Clusters";
import { Connections } from "../pages/Connections";
import { Notifications } from "../pages/Notifications";
import { OperationsPage } from "../pages/Operations";
import { Sql } from "../pages/Sql";
import { TableView } from "../pages/TableView";
import { Empty, Loaded, Page } from "../ui/layout";
import { Toast } from "../ui/Toast";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";

const Routes = () => (
  <Switch>
    <Route path="/" component={Home} />
    <Route path="/new" component={NewFlow} />
    <Route path="/flows/:id/:tab?">{({ id, tab }) => <FlowPage id={fromLink(id)} tab={tab ?? ""} />}</Route>
    <Route path="/tables/:name">
      {({ name }) => (
        <Page title={fromLink(name)} parent={["SQL", "/sql"]}>
          <TableView name={fromLink(name)} />
        </Page>
      )}
    </Route>
    <Route path="/connections/:name?">{({ name }) => <Connections current={name && fromLink(name)} />}</Route>
    <Route path="/clusters/:name?">{({ name }) => <Clusters current={name ? fromLink(name) : "default"} />}</Route>
    <Route path="/notifications" component={Notifications} />
    <Route path="/operations" component={OperationsPage} />
    <Route path="/sql" component={Sql} />
    <Route>
      <Page title="Not found">
        <Empty>
          There is no such page. <Link href="/">See the pipeline</Link>
        </Empty>
      </Page>
    </Route>
  </Switch>
);

export function App() {
  const session = useSession();
  const isRefused = session.error instanceof Refusal && session.error.status === 401;
  if (isRefused || session.data?.role === "lookup") return <SignIn isForLookups={!isRefused} />;
  return (
    <Loaded query={session}>
      {(known) => (
        <div className="shell">
          <a className="skip" href="#main">
            Skip to the content
          </a>
          <Sidebar session={known} />
          <main id="main">
            <Routes />
          </main>
          <Toast />
        </div>
      )}
    </Loaded>
  );
}
