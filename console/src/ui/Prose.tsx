import { createContext, use } from "react";
import { Link } from "wouter";
import { useIsAdmin } from "../api/queries";
import { capitalized, sentence } from "../format";
import { commandLink, flowLink } from "../links";

/** True where messages are about a draft. Their commands are then no links, as they would act on the applied flow. */
export const OfDraft = createContext(false);

/** A command that the console can do itself is a link to that. */
function Code({ text }: { text: string }) {
  const isAdmin = useIsAdmin();
  const isOfDraft = use(OfDraft);
  const [, command, flow] = /^freshet (\w+(?: list)?) ([^\s-]\S*)(?: --yes)?(?: --force)?$/.exec(text) ?? [];
  if (command && flow) {
    if (isAdmin && ["resume", "reset", "switch", "rewind"].includes(command)) {
      if (isOfDraft) return `a ${command}`;
      return <Link href={commandLink(flow, command)}>{`${capitalized(command)} ${flow}…`}</Link>;
    }
    if (command === "errors") return <Link href={flowLink(flow, "errors")}>the Errors tab</Link>;
    if (command === "quarantine list") return <Link href={flowLink(flow, "quarantine")}>the Quarantine tab</Link>;
    if (command === "why") return <Link href={flowLink(flow)}>the page of {flow}</Link>;
  }
  if (text === "freshet why") return <Link href="/">the Pipeline page</Link>;
  if (text === "freshet check --connect") return <Link href="/connections">the Connections page</Link>;
  return <code>{text}</code>;
}

/** The server's words mark keys and commands with backticks. */
export const Marked = ({ text }: { text: string }) =>
  text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? <Code key={index} text={piece} /> : piece));

export const Prose = ({ text }: { text: string }) => <Marked text={sentence(text)} />;
