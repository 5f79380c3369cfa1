import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../api/client";
import { beat } from "../api/live";
import { href } from "../shell/route";
import type { Draft, Edit } from "./draft";

/** A script or test as the page shows it: saved, or so far only in the draft. */
export interface File {
  path: string;
  name: string;
  shipped: boolean;
  test: boolean;
  /** Absent while it is not saved. */
  digest?: string;
  edit?: Edit;
  /** Of a shipped one: the project has its own of that name. */
  replaced?: boolean;
}

export const folderQuery = queryOptions({
  queryKey: ["scripts"],
  queryFn: ({ signal }) => body(api.GET("/api/v1/scripts", { signal })),
  refetchInterval: beat,
});

export const textQuery = (path: string) =>
  queryOptions({
    queryKey: ["script", path],
    queryFn: ({ signal }) => body(api.GET("/api/v1/scripts/text", { params: { query: { path } }, signal })),
    refetchInterval: beat,
  });

export const isTest = (name: string) => /_test\.(lua|ya?ml)$/.test(name);
export const pathIn = (folder: Schemas["ScriptFolder"], name: string) => `${folder.path}/${name}`;

/** Whether someone else has written or removed the file since its edit began. */
export const isOvertaken = (file: File) => file.edit !== undefined && file.edit.base !== file.digest;

/** The address at which the editor shows a place. */
export const placeHref = ({ file = "", line }: Schemas["Place"]) => href("script", line ? { file, line: String(line) } : { file });

/** The project's files with the draft laid over them, and then the shipped ones. Modules come after the scripts that are run. */
export function filesOf(folder: Schemas["ScriptFolder"], draft: Draft): File[] {
  const own = new Map<string, File>(folder.files.filter((file) => !file.shipped).map((file) => [file.name, file]));
  for (const [name, edit] of Object.entries(draft)) {
    own.set(name, { path: pathIn(folder, name), name, shipped: false, test: isTest(name), ...own.get(name), edit });
  }
  const stays = (name: string) => own.has(name) && own.get(name)?.edit?.text !== null;
  const shipped = folder.files.filter((file) => file.shipped).map((file) => ({ ...file, replaced: stays(file.name) }));
  const depth = (file: File) => Number(file.name.includes("/"));
  const inOrder = (a: File, b: File) => depth(a) - depth(b) || (a.name < b.name ? -1 : 1);
  return [...[...own.values()].sort(inOrder), ...shipped.sort(inOrder)];
}
