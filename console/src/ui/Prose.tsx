import { capitalized } from "../format";

/** The server's sentences mark keys and commands with backticks. */
export const Prose = ({ text }: { text: string }) =>
  capitalized(text)
    .split(/`([^`]+)`/)
    .map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));
