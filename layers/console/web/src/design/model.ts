import type { Schemas } from "../api/client";
import { at, entries, keyOf, replace, settled, withEntries, type Path, type Tree } from "./tree";

/** The model's files as one document. It never changes: an edit gives another. */
export class Model {
  constructor(
    readonly revision: string,
    private readonly files: { name: string; root: Tree }[],
  ) {}

  /** The file that has most of a path. A new definition goes into the first. */
  private fileOf(path: Path) {
    const holds = (length: number) => this.files.findLast((file) => at(file.root, ...path.slice(0, length)));
    const shortest = ["types", "families", "pipelines"].includes(path[0] ?? "") ? 2 : 1;
    for (let length = path.length; length >= shortest; length--) if (holds(length)) return holds(length);
    return this.files[0];
  }

  get(...path: Path): Tree | undefined {
    return at(this.fileOf(path)?.root, ...path);
  }

  text(...path: Path): string {
    return this.get(...path)?.text ?? "";
  }

  /** The keys under a path, in all files. */
  keys(...path: Path): string[] {
    return [...new Set(this.files.flatMap((file) => entries(at(file.root, ...path)).map(keyOf)))];
  }

  /** Changes the mapping that holds the last key of a path. */
  private around(path: Path, change: (entries: Tree[], key: string) => Tree[]): Model {
    const home = this.fileOf(path);
    const edited = (root: Tree) => withEntries(root, path.slice(0, -1), (among) => change(among, path.at(-1) ?? ""));
    return new Model(
      this.revision,
      this.files.map((file) => (file === home ? { ...file, root: edited(file.root) } : file)),
    );
  }

  set(path: Path, value: Tree): Model {
    return this.around(path, (among, key) => replace(among, key, () => value));
  }

  /** Takes a value out, together with the mappings that hold nothing else. */
  clear(path: Path): Model {
    return this.get(...path) ? this.set(path, { shape: "empty", cleared: true }).clear(path) : this;
  }

  /** Takes a value out, and leaves its mapping. */
  remove(path: Path): Model {
    return this.get(...path) ? this.around(path, (among, key) => among.filter((entry) => keyOf(entry) !== key)) : this;
  }

  rename(path: Path, name: string): Model {
    if (!this.get(...path) || path.at(-1) === name) return this;
    return this.around(path, (among, key) =>
      among
        .filter((entry) => keyOf(entry) !== name)
        .map((entry) => (keyOf(entry) === key ? { ...entry, key: name, was: entry.was ?? key } : entry)),
    ).rename(path, name);
  }

  moveUp(path: Path): Model {
    return this.around(path, (among, key) => {
      const position = among.findIndex((entry) => keyOf(entry) === key);
      return position < 1 ? among : among.toSpliced(position - 1, 2, ...among.slice(position - 1, position + 1).reverse());
    });
  }

  draft(): Schemas["ModelDraft"] {
    return {
      revision: this.revision,
      files: this.files.map(({ name, root }) => ({ name, root: { ...settled(root), cleared: undefined } })),
    };
  }
}
