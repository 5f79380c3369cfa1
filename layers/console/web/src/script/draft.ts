import type { Schemas } from "../api/client";
import { user } from "../api/credential";
import { store } from "../ui/store";

/** What is to become of one of the project's files. */
export interface Edit {
  /** Null removes the file. */
  text: string | null;
  /** The digest of the file that it began from; none if the project had no such file. */
  base?: string;
  /** The text that it began from. */
  original: string;
}

/** The edits that are not saved, by the names of their files. */
export type Draft = Readonly<Partial<Record<string, Edit>>>;

const key = "qm.draft.1";

/** It outlasts a change of page, and a reload. */
export const draft = store(JSON.parse(sessionStorage.getItem(key) ?? "{}") as Draft);
user.subscribe(() => draft.set({}));

addEventListener("beforeunload", (event) => {
  if (Object.keys(draft.get()).length > 0) event.preventDefault();
});

/** An edit that would leave things as they are, or none at all, takes the file out of the draft. */
export function setEdit(name: string, edit?: Edit) {
  const counts = edit && edit.text !== (edit.base ? edit.original : null);
  const others = Object.entries(draft.get()).filter(([other]) => other !== name);
  draft.set(Object.fromEntries(counts ? [...others, [name, edit]] : others));
  try {
    sessionStorage.setItem(key, JSON.stringify(draft.get()));
  } catch {
    sessionStorage.removeItem(key); // there is no room, and an older draft must not come back
  }
}

/** Lays an edit over the file as it is saved now, or over none. */
export function rebase(name: string, saved?: Schemas["ScriptText"]) {
  const edit = draft.get()[name];
  if (edit) setEdit(name, { text: edit.text, base: saved?.digest, original: saved?.text ?? "" });
}

export function editsOf(draft: Draft): Schemas["ScriptEdit"][] {
  return Object.entries(draft).flatMap(([name, edit]) => (edit ? [{ name, text: edit.text, base: edit.base }] : []));
}
