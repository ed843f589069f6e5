import { useMutation } from "@tanstack/react-query";
import { api, exactAnswer, type Flow, type Schemas } from "../api/client";
import { Card, Empty, Facts, When } from "../ui/layout";
import { Value } from "../ui/Rows";
import { Failure } from "../ui/Status";

export function Lookup({ flow }: { flow: Flow }) {
  const { mutate, data, error } = useMutation({
    mutationFn: (key: string[]) =>
      exactAnswer<Schemas["LookupRow"]>(
        api.GET("/api/v1/lookups/{name}", { params: { path: { name: flow.name }, query: { key } }, parseAs: "text" }),
      ),
  });
  const asOf = data && (
    <>
      As of <When time={data.as_of} />
    </>
  );
  return (
    <Card title="Look up a key" note={asOf}>
      <form
        className="row fields padded"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(new FormData(event.currentTarget).getAll("key") as string[]);
        }}
      >
        {flow.key.map((column) => (
          <label key={column} className="field">
            {column}
            <input name="key" autoComplete="off" />
          </label>
        ))}
        <button className="primary">Look up</button>
      </form>
      <Failure error={error} />
      {data?.row === null && <Empty>No row has that key.</Empty>}
      {data?.row && (
        <Facts
          items={Object.fromEntries(Object.entries(data.row).map(([name, value]) => [name, <Value value={value} />]))}
        />
      )}
    </Card>
  );
}
