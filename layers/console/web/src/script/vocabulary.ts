import type { Schemas } from "../api/client";

export type Word = Schemas["ScriptWord"];

/** A variable with the fields, calls and indexes that follow it, as in `node.pipeline.nodes[1]`. */
export const chain = String.raw`[A-Za-z_]\w*(?:[.:]\w+|\([^()]*\)|\[[^\]]*\])*`;

/** How many bindings are followed back, as from `local b = a.node` to that of `a`. */
const reach = 8;

const elementOf = (type = "") => /^(.*)\[\]\??$/.exec(type)?.[1] ?? /^table<\w+, (.*)>/.exec(type)?.[1];

/** What the host's bindings declare, and what follows from that for the variables of a script. */
export class Vocabulary {
  private readonly byOwner: Map<string, Word[]>;

  constructor(words: Word[]) {
    this.byOwner = Map.groupBy(words, (word) => word.owner ?? "");
  }

  globals() {
    return this.owned("").filter((word) => word.kind !== "class");
  }

  /** The words of a type such as "qm.Node?", each name once. */
  members(type = ""): Word[] {
    const all = (type.match(/[\w.]+(?![\w.]*[[<>])/g) ?? []).flatMap((name) => [
      ...this.owned(name),
      ...this.members(this.classWith((word) => word.name === name)?.type),
    ]);
    return all.filter((word, at) => all.findIndex((other) => other.name === word.name) === at);
  }

  member(type: string | undefined, name: string) {
    return this.members(type).find((word) => word.name === name);
  }

  /** The type of a chain, by the source before it. */
  typeOf(expression: string, before: string, depth = 0): string | undefined {
    const [variable = "", ...steps] = expression.match(/^\w+|[.:]\w+|\([^()]*\)|\[[^\]]*\]/g) ?? [];
    return steps.reduce(
      (type, step) => {
        if (step.startsWith("(")) return type; // a function's type is its result
        return step.startsWith("[") ? elementOf(type) : (this.member(type, step.slice(1))?.type ?? elementOf(type));
      },
      this.typeOfVariable(variable, before, depth),
    );
  }

  /** Goes by the latest binding or, where that says little, by what the manual calls such a value. */
  private typeOfVariable(name: string, before: string, depth: number) {
    const bound = depth < reach ? this.boundType(name, before, depth) : undefined;
    const named = this.classWith((word) => word.usage === name)?.name ?? this.globals().find((word) => word.name === name)?.type;
    return bound === "qm.Subject" ? (named ?? bound) : (bound ?? named);
  }

  private boundType(name: string, before: string, depth: number) {
    const bindings = [
      String.raw`---@param ${name}\?? (?<annotated>\S+)(?:.*\n\s*---)*.*\n.*`,
      String.raw`\blocal ${name}\s*=\s*(?:require\W+(?<module>[\w.]+)|(?<value>${chain}))`,
      String.raw`\bfor \w+,\s*${name} in i?pairs\((?<list>${chain})\)`,
      String.raw`\b(?<hook>\w+)\s*=\s*function\s*\((?<earlier>[^)]*?)\b${name}\b`,
    ];
    const latest = [...before.matchAll(new RegExp(bindings.join("|"), "g"))].at(-1);
    const { annotated, module, value, list, hook, earlier = "" }: Partial<Record<string, string>> = latest?.groups ?? {};
    const follow = (expression: string) => this.typeOf(expression, before.slice(0, latest?.index), depth + 1);
    if (value) return follow(value);
    if (list) return elementOf(follow(list));
    if (hook) return this.member("qm.Tactic|qm.Strategy", hook)?.type?.match(/(?<=\w: )[\w.]+/g)?.[earlier.split(",").length - 1];
    return annotated ?? module;
  }

  private owned(owner: string) {
    return this.byOwner.get(owner) ?? [];
  }

  private classWith(holds: (word: Word) => boolean) {
    return this.owned("").find((word) => word.kind === "class" && holds(word));
  }
}
