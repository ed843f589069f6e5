import type { KeyboardEvent } from "react";

interface Props {
  label: string;
  value: string;
  onChange: (value: string) => void;
  /** Ctrl+Enter or Cmd+Enter. */
  onRun: () => void;
  leastLines: number;
  badLines?: (number | null)[];
}

// A comment, a key, a quoted string, or one of SQL's clauses.
const TOKENS =
  /((?<=^|\s)(?:#|-- ).*)|((?<=^\s*(?:- )?|[{,]\s*)[\w.-]+(?=:(?:\s|$)))|('[^'\n]*'|"[^"\n]*")|\b(select|from|where|group by|order by|having|limit|join|as|and|or|not)\b/gi;
const LOOKS = ["comment", "key", "string", "keyword"];

function coloured(line: string) {
  // split() puts the four groups between each two pieces of plain text.
  return line.split(TOKENS).map((piece: string | undefined, index) =>
    piece && index % 5 !== 0 ? (
      <span key={index} className={LOOKS[(index % 5) - 1]}>
        {piece}
      </span>
    ) : (
      piece
    ),
  );
}

/** A plain text area, over a coloured copy of its text. Tab leaves it, as it does any field. */
export function CodeArea({ label, value, onChange, onRun, leastLines, badLines = [] }: Props) {
  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) {
      onRun();
      return;
    }
    const line = value.slice(0, event.currentTarget.selectionStart).split("\n").at(-1) ?? "";
    const indent = (/^ */.exec(line)?.[0] ?? "") + (/[:|]$/.test(line) ? "  " : "");
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- Nothing else keeps the browser's undo history.
    document.execCommand("insertText", false, `\n${indent}`);
  }
  return (
    <div className="code">
      <div style={{ minHeight: `${leastLines + 1}lh` }}>
        <pre aria-hidden>
          {value.split("\n").map((line, index) => (
            <div key={index} className={badLines.includes(index + 1) ? "wrong" : undefined}>
              {coloured(line)}
              {"\n"}
            </div>
          ))}
        </pre>
        <textarea
          aria-label={label}
          value={value}
          onChange={(event) => onChange(event.target.value)}
          onKeyDown={onKeyDown}
          spellCheck={false}
          autoCapitalize="off"
          autoCorrect="off"
          wrap="off"
        />
      </div>
    </div>
  );
}
