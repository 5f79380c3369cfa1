import { acceptCompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { yaml } from "@codemirror/legacy-modes/mode/yaml";
import { lintGutter, lintKeymap, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { StateEffect, StateField, type EditorState, type Text } from "@codemirror/state";
import { Decoration, EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { Schemas } from "../api/client";
import { styleNonce } from "../ui/theme";

const languages = { lua: StreamLanguage.define(lua), yaml: StreamLanguage.define(yaml) };

const setMessages = StateEffect.define<Diagnostic[]>();

/** Gives each line the messages of its faults, which the style sheet shows below it. */
const messages = StateField.define({
  create: () => Decoration.none,
  update(shown, { effects, changes, newDoc }) {
    const given = effects.find((effect) => effect.is(setMessages));
    if (!given) return shown.map(changes);
    const lines = [...Map.groupBy(given.value, ({ from }) => newDoc.lineAt(from).from)].map(([start, faults]) =>
      Decoration.line({ class: "bad", attributes: { "data-faults": faults.map((fault) => fault.message).join("\n") } }).range(start),
    );
    return Decoration.set(lines, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** The line with a number, or the nearest that there is. */
export const lineNear = (doc: Text, number = 1) => doc.line(Math.max(1, Math.min(doc.lines, number)));

/** Underlines the name that a fault quotes, or else its line from the column on. */
function diagnostic(doc: Text, { place, message }: Schemas["Fault"]): Diagnostic {
  const line = lineNear(doc, place.line);
  const quoted = /"(\w+)"/.exec(message)?.[1];
  const named = quoted ? line.text.search(new RegExp(String.raw`\b${quoted}\b`)) : -1;
  if (quoted && named >= 0) return { from: line.from + named, to: line.from + named + quoted.length, severity: "error", message };
  const indent = line.length - line.text.trimStart().length;
  return { from: Math.min(line.to, line.from + (place.column ? place.column - 1 : indent)), to: line.to, severity: "error", message };
}

export function marking(state: EditorState, faults: Schemas["Fault"][]) {
  const diagnostics = faults.map((fault) => diagnostic(state.doc, fault));
  return [setDiagnostics(state, diagnostics), { effects: setMessages.of(diagnostics) }];
}

/** What every editor has. Tab is left to move the focus, unless it takes a completion. */
export const setup = (path: string) => [
  EditorView.cspNonce.of(styleNonce),
  EditorView.contentAttributes.of({ "aria-label": "Source", tabindex: "0" }),
  path.endsWith(".lua") ? languages.lua : languages.yaml,
  syntaxHighlighting(classHighlighter),
  EditorView.lineWrapping,
  lintGutter(),
  lineNumbers(),
  messages,
  history(),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  highlightActiveLine(),
  highlightSpecialChars(),
  highlightSelectionMatches(),
  keymap.of([
    { key: "Tab", run: acceptCompletion },
    ...closeBracketsKeymap,
    ...defaultKeymap,
    ...searchKeymap,
    ...historyKeymap,
    ...lintKeymap,
  ]),
];
