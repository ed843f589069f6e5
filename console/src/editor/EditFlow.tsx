import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { answer, api, DEFINITION, ofFlow, type Flow } from "../api/client";
import { queries } from "../api/queries";
import { flowLink } from "../links";
import { useAction } from "../ui/actions";
import { FormDialog } from "../ui/Dialog";
import { Empty, Loaded } from "../ui/layout";
import { columnOption } from "./completion";
import { drafts } from "./drafts";
import { Editor } from "./Editor";
import { Reference } from "./Reference";

function Remove({ flow, onClose }: { flow: Flow; onClose: () => void }) {
  const [, navigate] = useLocation();
  const remove = useAction<FormData>(async () => {
    await answer(api.DELETE(DEFINITION, ofFlow(flow.name)));
    drafts.set(flow.name, undefined);
    navigate("/");
    return `Removed ${flow.name}.`;
  });
  return (
    <FormDialog label={`Remove ${flow.name}?`} verb="Remove" isDangerous action={remove} onClose={onClose}>
      <p>
        The flow stops, and is taken out of freshet.yaml. The table{" "}
        <b>{flow.to.type === "table" ? flow.to.name : flow.table}</b> stays, with its checkpoint.
      </p>
    </FormDialog>
  );
}

/** The fields of its source's records, and the columns of its table. Either may be out of reach. */
async function columnsOf({ name, table }: Flow) {
  const [source, made] = await Promise.all([
    api.GET("/api/v1/inspect", { params: { query: { source: name, records: 1000 } } }),
    api.GET("/api/v1/tables/{table}", { params: { path: { table } } }),
  ]);
  const fields = source.data && "fields" in source.data ? source.data.fields : [];
  const byName = new Map([...fields, ...(made.data?.columns ?? [])].map((each) => [each.name, columnOption(each)]));
  return [...byName.values()];
}

function EditOwn({ flow }: { flow: Flow }) {
  const [asksToRemove, setAsksToRemove] = useState(false);
  const definition = useQuery({
    queryKey: ["definition", flow.name],
    queryFn: () => answer(api.GET(DEFINITION, ofFlow(flow.name))),
    gcTime: 0,
  });
  const columns = () =>
    queries.query({ queryKey: ["columns", flow.name], queryFn: () => columnsOf(flow), staleTime: 60_000 });
  return (
    <>
      <div className="beside">
        <div className="stack">
          <Loaded query={definition}>
            {(stored) => <Editor name={flow.name} stored={stored} columns={columns} />}
          </Loaded>
        </div>
        <Reference />
      </div>
      <div className="row">
        <button onClick={() => setAsksToRemove(true)}>Remove this flow…</button>
      </div>
      {asksToRemove && <Remove flow={flow} onClose={() => setAsksToRemove(false)} />}
    </>
  );
}

export const EditFlow = ({ flow }: { flow: Flow }) =>
  flow.family === null ? (
    <EditOwn flow={flow} />
  ) : (
    <Empty>
      A member is defined by its family. <Link href={flowLink(flow.family, "edit")}>Edit {flow.family}</Link>
    </Empty>
  );
