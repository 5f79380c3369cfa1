import { useQuery } from "@tanstack/react-query";
import { memo, useMemo, useState } from "react";
import { concerns, ending, fetchDecisions, headline, useDecisions, type Decision } from "../api/decisions";
import { beat } from "../api/live";
import { go, href, useRoute } from "../shell/route";
import { clock } from "../ui/format";
import { Badge, Empty, Panel } from "../ui/parts";
import { Account, author } from "./Account";

const pageLength = 50;

const words = (decision: Decision) =>
  [headline(decision), author(decision), ending(decision).text, decision.reason, decision.fault?.message].join(" ").toLowerCase();

/** Why each strategy last left each subject alone. */
function useNonActions(enabled: boolean) {
  const queryFn = async () => (await fetchDecisions(1, true)).filter(({ verdict }) => verdict === "no action");
  return useQuery({ queryKey: ["non-actions"], queryFn, refetchInterval: 3 * beat, enabled }).data;
}

const bySubject = (a: Decision, b: Decision) => `${a.subject ?? ""} ${author(a)}`.localeCompare(`${b.subject ?? ""} ${author(b)}`);

/** The decisions, latest first. With an id in the address, it begins at that one, opened. */
export function Timeline({ subjects }: { subjects: string[] }) {
  const { params } = useRoute();
  const [subject, sought] = [params.get("subject") ?? "", Number(params.get("id"))];
  const [search, setSearch] = useState("");
  const [idle, setIdle] = useState(false);
  const [length, setLength] = useState(pageLength);
  const [decisions, nonActions] = [useDecisions(), useNonActions(idle)];
  const found = useMemo(() => {
    const all = idle ? nonActions?.toSorted(bySubject) : decisions?.filter(({ id = 0 }) => !sought || id <= sought).reverse();
    const wanted = search.trim().toLowerCase();
    return all?.filter((decision) => concerns(decision, subject) && (!wanted || words(decision).includes(wanted)));
  }, [decisions, nonActions, idle, subject, sought, search]);

  const filters = (
    <>
      <input type="search" aria-label="Search" placeholder="Search" value={search} onChange={(event) => setSearch(event.target.value)} />
      <select aria-label="About" value={subject} onChange={({ target }) => go("decide", target.value ? { subject: target.value } : {})}>
        {[...new Set(["", ...subjects, subject])].map((each) => (
          <option key={each} value={each}>
            {each || "Everything"}
          </option>
        ))}
      </select>
      <button aria-pressed={idle} title="Why each strategy last did nothing" onClick={() => setIdle(!idle)}>
        Why not?
      </button>
    </>
  );
  return (
    <Panel title="Decisions" actions={filters} flush className="decide-decisions">
      {sought > 0 && !idle && (
        <p className="decide-more">
          <a href={href("decide")}>Show later decisions</a>
        </p>
      )}
      {found?.length === 0 && <Empty>{subject || search || idle || sought ? "Nothing matches." : "Nothing has been decided yet."}</Empty>}
      <ol className="decide-timeline">
        {found?.slice(0, length).map((decision) => (
          <Entry
            key={decision.id ?? `${decision.strategy ?? ""} ${decision.subject ?? ""}`}
            decision={decision}
            sought={decision.id === sought}
          />
        ))}
      </ol>
      {found && found.length > length && (
        <p className="decide-more">
          <button onClick={() => setLength(length + 2 * pageLength)}>Show more</button> <small>of {found.length}</small>
        </p>
      )}
    </Panel>
  );
}

const Entry = memo(function Entry({ decision, sought }: { decision: Decision; sought: boolean }) {
  const [open, setOpen] = useState(sought);
  const { text, tone } = ending(decision);
  return (
    <li>
      <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <time dateTime={decision.time} title={new Date(decision.time).toLocaleString()}>
            {clock(decision.time)}
          </time>
          <i className={tone} />
          <span className="decide-headline">
            <strong className="clipped">{headline(decision)}</strong>
            <small className="clipped">
              {[decision.id && `#${decision.id}`, author(decision), decision.reason].filter(Boolean).join(" · ")}
            </small>
          </span>
          {decision.effect?.helped === "no" && <Badge tone="warn">did not help</Badge>}
          <Badge tone={tone}>{text}</Badge>
        </summary>
        {open && <Account decision={decision} />}
      </details>
    </li>
  );
});
