import { useQuery } from "@tanstack/react-query";
import { api, body, type Schemas } from "../api/client";
import { useStatus } from "../api/live";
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

/** The text at a place, while the files are still those of that revision. */
export function SourceLine({ place: { file = "", line = 0 }, revision }: { place: Schemas["Place"]; revision: string }) {
  const policy = useStatus()?.policy;
  const { data } = useQuery({
    queryKey: ["source", revision, file],
    queryFn: () => body(api.GET("/api/v1/scripts/text", { params: { query: { path: file } } })),
    enabled: policy?.revision === revision && !policy.error && !policy.rolled_back_from,
  });
  const text = data?.text.split("\n")[line - 1];
  return text && <pre className="decide-source">{text.trim()}</pre>;
}
