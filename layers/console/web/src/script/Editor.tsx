import "./editor.css";
import { historyField } from "@codemirror/commands";
import { unifiedMergeView } from "@codemirror/merge";
import { Annotation, Compartment, EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useEffect, useEffectEvent, useRef } from "react";
import type { Schemas } from "../api/client";
import { user } from "../api/credential";
import { useTheme } from "../ui/theme";
import { assistance } from "./completion";
import { lineNear, marking, setup } from "./setup";
import type { Vocabulary } from "./vocabulary";

interface Props {
  /** It must not change: give the editor this as its key. */
  path: string;
  text: string;
  /** Without it, the text cannot be changed. */
  onChange?: (text: string) => void;
  /** A text to show the differences from. */
  against?: string;
  /** Undefined leaves the marks as they are. */
  faults?: Schemas["Fault"][];
  /** Each new one is gone to. */
  target?: { line: number };
  vocabulary?: Vocabulary;
}

const parts = { manner: new Compartment(), theme: new Compartment(), changes: new Compartment() };
const fromOutside = Annotation.define<boolean>();
const fields = { history: historyField };
/** The cursor and the steps to undo, of the files that have been open. */
const left = new Map<string, { doc: string }>();
user.subscribe(() => left.clear());

const withNewlines = (text: string) => text.replace(/\r\n?/g, "\n");

export function Editor({ path, text, onChange, against, faults, target, vocabulary }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const dark = useTheme() === "dark";
  const readOnly = !onChange;

  const report = useEffectEvent((typed: string) => onChange?.(text.includes("\r\n") ? typed.replaceAll("\n", "\r\n") : typed));
  const firstText = useEffectEvent(() => withNewlines(text));
  useEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((each) => each.annotation(fromOutside))) report(state.sliceDoc());
    });
    const config = { doc: firstText(), extensions: [setup(path), Object.values(parts).map((part) => part.of([])), listener] };
    const state = left.get(path)?.doc === config.doc ? EditorState.fromJSON(left.get(path), config, fields) : EditorState.create(config);
    const view = new EditorView({ state, parent: holder.current ?? undefined, scrollTo: EditorView.scrollIntoView(state.selection.main) });
    editor.current = view;
    return () => {
      left.set(path, view.state.toJSON(fields) as { doc: string });
      view.destroy();
    };
  }, [path]);

  useEffect(() => {
    const [view, insert] = [editor.current, withNewlines(text)];
    if (view && view.state.sliceDoc() !== insert) {
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, annotations: fromOutside.of(true) });
    }
  }, [text]);

  useEffect(() => {
    const help = vocabulary && path.endsWith(".lua") ? assistance(vocabulary) : [];
    editor.current?.dispatch({ effects: parts.manner.reconfigure([EditorState.readOnly.of(readOnly), help]) });
  }, [path, readOnly, vocabulary]);

  useEffect(() => {
    editor.current?.dispatch({ effects: parts.theme.reconfigure(EditorView.darkTheme.of(dark)) });
  }, [dark]);

  useEffect(() => {
    if (against === undefined) return;
    const view = editor.current;
    view?.dispatch({ effects: parts.changes.reconfigure(unifiedMergeView({ original: withNewlines(against), mergeControls: false })) });
    return () => view?.dispatch({ effects: parts.changes.reconfigure([]) });
  }, [against]);

  useEffect(() => {
    if (faults) editor.current?.dispatch(...marking(editor.current.state, faults));
  }, [faults]);

  useEffect(() => {
    if (!target || !editor.current) return;
    const { from } = lineNear(editor.current.state.doc, target.line);
    editor.current.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
    editor.current.focus();
  }, [target]);

  return <div ref={holder} className="script-editor" />;
}
