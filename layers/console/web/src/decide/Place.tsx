import type { Schemas } from "../api/client";
import { useSession } from "../api/session";
import { pages } from "../shell/pages";
import { href } from "../shell/route";

/** A place in a script, which leads to the editor for those who have one. */
export function Place({ place: { file, line } }: { place: Schemas["Place"] }) {
  const session = useSession();
  if (!file) return null;
  const text = <code>{line ? `${file}:${line}` : file}</code>;
  const canOpen = pages.some((page) => page.title === "Script" && session.is(...page.roles));
  return canOpen ? <a href={href("script", { file, line: String(line ?? 1) })}>{text}</a> : text;
}
