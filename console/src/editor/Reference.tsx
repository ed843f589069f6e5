import { Card } from "../ui/layout";
import { Prose } from "../ui/Prose";
import { formsOf, sections, type Option } from "./options";

function Keys({ of }: { of: Option | undefined }) {
  const keys = new Map(formsOf(of).flatMap((form) => Object.entries(form.properties ?? {})));
  return [...keys].map(([name, option]) => {
    const line = (
      <>
        <code>{name}</code>
        <small>
          <Prose text={option.description ?? ""} />
        </small>
      </>
    );
    return formsOf(option).length === 0 ? (
      <div key={name}>{line}</div>
    ) : (
      <details key={name}>
        <summary>{line}</summary>
        <Keys of={option} />
      </details>
    );
  });
}

export const Reference = () => (
  <Card title="Keys of a flow">
    <div className="reference">
      <Keys of={sections.flows} />
    </div>
  </Card>
);
