import type { Schemas } from "../api/client";

/** A value of the model. One that is `cleared` counts as absent, but keeps its position in case it is filled in again. */
export interface Tree extends Omit<Schemas["Tree"], "children"> {
  children?: Tree[];
  cleared?: boolean;
}

/** The keys that lead to a value. */
export type Path = readonly string[];

export const text = (value: string): Tree => (value ? { shape: "text", text: value } : { shape: "empty" });
export const list = (items: string[]): Tree => ({ shape: "list", children: items.map(text) });
export const oneOrList = (items: string[]): Tree => (items.length === 1 ? text(items[0] ?? "") : list(items));
export const mapping = (entries: Record<string, Tree> = {}): Tree => ({
  shape: "mapping",
  children: Object.entries(entries).map(([key, value]) => ({ ...value, key })),
});

const all = (tree?: Tree) => (tree?.shape === "mapping" ? (tree.children ?? []) : []);
export const keyOf = (tree: Tree) => tree.key ?? "";
export const entries = (tree?: Tree) => all(tree).filter((entry) => !entry.cleared);

/** The items of a list, or a single value as one. */
export function texts(tree?: Tree): string[] {
  if (tree?.shape === "list") return (tree.children ?? []).map((item) => item.text ?? "");
  return tree?.text ? [tree.text] : [];
}

export function at(tree: Tree | undefined, ...path: Path): Tree | undefined {
  return path.reduce((within, key) => entries(within).find((entry) => keyOf(entry) === key), tree);
}

/** A copy in which the entries of the mapping at a path are changed. The mappings on the way are made if need be. */
export function withEntries(tree: Tree | undefined, path: Path, change: (entries: Tree[]) => Tree[]): Tree {
  const [key, ...rest] = path;
  const children = key === undefined ? change(all(tree)) : replace(all(tree), key, (entry) => withEntries(entry, rest, change));
  return { key: tree?.key, was: tree?.was, shape: "mapping", children };
}

export function replace(among: Tree[], key: string, make: (old?: Tree) => Tree): Tree[] {
  const old = among.find((entry) => keyOf(entry) === key);
  const made = { ...make(old), key, was: old?.was };
  return old ? among.map((entry) => (entry === old ? made : entry)) : [...among, made];
}

/** The tree without what is cleared, and without the mappings that held nothing else. */
export function settled(tree: Tree): Tree {
  if (!tree.children?.length) return tree;
  const children = tree.children.map(settled).filter((child) => !child.cleared);
  return children.length ? { ...tree, children } : { ...tree, children, cleared: true };
}

/** A name that is not taken: the one wished for, or that with a number. */
export function freeName(wish: string, taken: string[]): string {
  let name = wish;
  for (let number = 2; taken.includes(name); number++) name = `${wish}${number}`;
  return name;
}
