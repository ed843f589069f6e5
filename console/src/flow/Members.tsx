import { answer, api, type Flow } from "../api/client";
import { useLiveList } from "../api/queries";
import { FlowList } from "../home/FlowList";
import { worstFirst } from "../ui/Status";
import { Card, Loaded } from "../ui/layout";
import { membersText } from "./summary";

export function Members({ flow }: { flow: Flow }) {
  const members = useLiveList(["members", flow.name], async () => {
    const { flows } = await answer(api.GET("/api/v1/flows", { params: { query: { name: flow.name } } }));
    return flows.filter(({ family }) => family).sort(worstFirst);
  });
  return (
    <div className="flow-lists">
      <Card title="Members" note={flow.members && membersText(flow.members)}>
        <Loaded query={members}>{(flows) => <FlowList flows={flows} empty="It has found no member yet." />}</Loaded>
      </Card>
    </div>
  );
}
