import { autocompletion, type Completion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import { hoverTooltip } from "@codemirror/view";
import { chain, type Vocabulary, type Word } from "./vocabulary";

const keywords = "and break do else elseif end false for function if in local nil not or repeat return then true until while".split(" ");
const commentOrString = /--\[(=*)\[[^]*?(?:\]\1\]|$)|--.*|\[(=*)\[[^]*?(?:\]\2\]|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/g;
const memberAccess = new RegExp(`(${chain})([.:])$`);

const lastLine = (text: string) => text.slice(text.lastIndexOf("\n") + 1);
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1] ?? "");

/** The source with its comments blanked, and its strings emptied. */
const skeleton = (source: string) => source.replace(commentOrString, (found) => (found.startsWith("--") ? " " : '""'));

/** What comes before each bracket or block that is still open at the end of the code, innermost last. */
function openings(code: string) {
  const open: number[] = [];
  for (const token of code.matchAll(/([{(]|\b(?:function|if|do|repeat)\b)|[})]|\b(?:end|until)\b/g)) {
    if (token[1]) open.push(token.index);
    else open.pop();
  }
  return open.map((at) => code.slice(Math.max(0, at - 100), at + 1));
}

/** The keys of the declaration whose table is the innermost opening. */
function keysOf(vocabulary: Vocabulary, open: string[]) {
  if (/\bqm\.settings\W*\{$/.test(open.at(-2) ?? "") && open.at(-1)?.endsWith("{")) return vocabulary.members("qm.Setting");
  const declarer = /\bqm\.(\w+)\s*\(?""\)?\s*\{$/.exec(open.at(-1) ?? "")?.[1] ?? "";
  return vocabulary.members(vocabulary.member("qm", declarer)?.type);
}

/** The words that may stand at the end of a source, or undefined where any name may. */
function wordsAfter(vocabulary: Vocabulary, before: string, whole: string): Word[] | undefined {
  const last = [...`${before}§`.matchAll(commentOrString)].at(-1)?.[0] ?? "";
  if (last.endsWith("§")) return last.length === 2 ? valuesAfter(vocabulary, skeleton(before), whole) : [];

  const [, expression, separator] = memberAccess.exec(lastLine(before).slice(-200)) ?? [];
  if (expression && new RegExp(String.raw`local ${expression.replace(/\W/g, "_")}\s*=\s*qm\.settings`).test(whole)) {
    return captured(whole, /(\w+)\s*=\s*\{[^{}]*\bdefault\b/g).map((name) => ({ name, kind: "field", type: "number" }));
  }
  if (expression) {
    return vocabulary.members(vocabulary.typeOf(expression, before)).filter((word) => (word.kind === "method") === (separator === ":"));
  }
  const code = skeleton(before).trimEnd();
  const keys = /[{,;]$/.test(code) ? keysOf(vocabulary, openings(code)) : [];
  return keys.length > 0 ? keys : undefined;
}

/** What the string that has just been opened may hold, if it is the value of a declaration's key. */
function valuesAfter(vocabulary: Vocabulary, code: string, whole: string): Word[] {
  const assignment = /(\w+)\s*=\s*(?:\{[\s",]*)?""$/.exec(code);
  const key = keysOf(vocabulary, openings(code.slice(0, assignment?.index))).find((word) => word.name === assignment?.[1]);
  const names = key?.name === "tactics" ? captured(whole, /qm\.(?:tactic|strategy)\W+(\w+)/g) : captured(key?.type ?? "", /"(\w+)"/g);
  const aliased = vocabulary.members(key?.type).filter((word) => word.kind === "value");
  return [...aliased, ...names.map((name): Word => ({ name, kind: "value" }))];
}

const signature = (word: Word) => [word.usage?.replace(/^[^(]*/, ""), word.type].filter(Boolean).join(" → ");

function complete(vocabulary: Vocabulary, context: CompletionContext): CompletionResult | null {
  const from = context.matchBefore(/\w*/)?.from ?? context.pos;
  const [before, whole] = [context.state.sliceDoc(0, from), context.state.sliceDoc()];
  if (from === context.pos && !context.explicit && !/[.:"']$/.test(before)) return null;
  const option = (word: Word): Completion => ({
    label: word.name,
    detail: signature(word),
    info: word.doc?.replaceAll("`", ""),
    apply: word.kind === "key" ? `${word.name} = ` : undefined,
  });
  let options = wordsAfter(vocabulary, before, whole)?.map(option);
  if (!options) {
    const inUse = skeleton(before).match(/(?<![.:\w])[A-Za-z_]\w+/g) ?? [];
    options = [...new Set([...keywords, ...inUse, ...vocabulary.globals().map((word) => word.name)])].map((label) => ({ label }));
  }
  return { from, options, validFor: /^\w*$/ };
}

function explanation(word: Word) {
  const dom = document.createElement("div");
  dom.className = "script-explanation";
  dom.appendChild(document.createElement("code")).textContent = word.usage
    ? word.name + signature(word)
    : `${word.name}: ${word.type ?? word.kind}`;
  dom.append(word.doc?.replaceAll("`", "") ?? "");
  return { dom };
}

/** Completes the names of the `qm` module as they are typed, and explains them under the pointer. */
export const assistance = (vocabulary: Vocabulary) => [
  autocompletion({ override: [(context) => complete(vocabulary, context)], icons: false }),
  hoverTooltip(({ state }, at) => {
    const { from, to } = state.wordAt(at) ?? { from: at, to: at };
    const word = wordsAfter(vocabulary, state.sliceDoc(0, from), state.sliceDoc())?.find(({ name }) => name === state.sliceDoc(from, to));
    return word?.doc ? { pos: from, end: to, above: true, create: () => explanation(word) } : null;
  }),
];
