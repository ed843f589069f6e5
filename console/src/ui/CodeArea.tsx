import { autocompletion, completionKeymap, type CompletionSource } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { Annotation, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef } from "react";

export interface Mark {
  line: number | null;
  message: string;
  severity: Diagnostic["severity"];
}

interface Props {
  label: string;
  value: string;
  onChange: (value: string) => void;
  /** Ctrl+Enter or Cmd+Enter. */
  onRun: () => void;
  /** The same object on each render. */
  language: Extension;
  complete: CompletionSource;
  leastLines: number;
  marks?: Mark[];
}

const COLOURS = HighlightStyle.define([
  { tag: tags.comment, class: "comment" },
  { tag: tags.propertyName, class: "key" },
  { tag: [tags.string, tags.number], class: "string" },
  { tag: tags.keyword, class: "keyword" },
]);

const NONCE = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";

/** Left to replace a selection itself, the browser adds inline styles, which the page's policy refuses. */
const replacing = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    // The editor may not have heard of the selection yet.
    const range = getSelection()?.getRangeAt(0);
    if (inputType !== "insertText" || data === null || !range || range.collapsed) return false;
    const from = view.posAtDOM(range.startContainer, range.startOffset);
    const to = view.posAtDOM(range.endContainer, range.endOffset);
    const insert = view.state.toText(data);
    view.dispatch({
      changes: { from, to, insert },
      selection: { anchor: from + insert.length },
      userEvent: "input.type",
    });
    return true;
  },
});

const fromOutside = Annotation.define<boolean>();

/** An editor for YAML or SQL. Tab leaves it, as it does any field. Ctrl+Space completes. */
export function CodeArea({ label, value, onChange, onRun, language, complete, leastLines, marks = [] }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const run = useEffectEvent(onRun);
  const completions = useEffectEvent(complete);

  useEffect(() => {
    const runKey = () => {
      run();
      return true;
    };
    const view = new EditorView({
      parent: holder.current as HTMLDivElement,
      extensions: [
        EditorView.cspNonce.of(NONCE),
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.theme({ ".cm-content": { minHeight: `${leastLines + 1}lh` } }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((each) => each.annotation(fromOutside))) changed(state.doc.toString());
        }),
        keymap.of([
          { key: "Ctrl-Enter", run: runKey },
          { key: "Meta-Enter", run: runKey },
          ...completionKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        replacing,
        lintGutter(),
        lineNumbers(),
        history(),
        language,
        syntaxHighlighting(COLOURS),
        autocompletion({ override: [(context) => completions(context)], icons: false }),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, [label, language, leastLines]);

  useEffect(() => {
    const view = editor.current;
    if (!view || view.state.doc.toString() === value) return;
    view.dispatch({
      changes: { from: 0, to: view.state.doc.length, insert: value },
      annotations: fromOutside.of(true),
    });
  }, [value]);

  const marked = JSON.stringify(marks);
  useEffect(() => {
    const view = editor.current;
    if (!view) return;
    const diagnostics = (JSON.parse(marked) as Mark[]).flatMap(({ line, message, severity }) => {
      if (line === null || line > view.state.doc.lines) return [];
      const { from, to, text } = view.state.doc.line(line);
      return [{ from: from + text.length - text.trimStart().length, to, message, severity }];
    });
    view.dispatch(setDiagnostics(view.state, diagnostics));
  }, [marked]);

  return <div ref={holder} className="code" />;
}
