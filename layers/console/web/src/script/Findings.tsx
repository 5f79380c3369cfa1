import type { ReactNode } from "react";
import { plural } from "../ui/format";
import { Badge, Callout, Empty } from "../ui/parts";
import type { Draft } from "./draft";
import { PlaceLink } from "./PlaceLink";
import type { Check, useTests } from "./trials";

export function Problems({ check }: { check: Check }) {
  if (check.error) return <Callout>{check.error.message}</Callout>;
  if (!check.faults) return <Empty>Checking…</Empty>;
  if (check.faults.length === 0) return <Empty>No problems. The scripts compile, and get through a try on the latest measurements.</Empty>;
  return (
    <ul className="script-list">
      {check.faults.map(({ place, message }, at) => (
        <li key={at}>
          <PlaceLink place={place} />
          <Callout>{message}</Callout>
        </li>
      ))}
    </ul>
  );
}

/** How a run of the draft stands, until there is something to show; and then whether that still holds. */
export function Progress(props: {
  run: { isIdle: boolean; isPending: boolean; error: Error | null };
  outdated: boolean;
  children: ReactNode;
}) {
  const { run, outdated, children } = props;
  if (run.isIdle) return <Empty>{children}</Empty>;
  if (run.isPending) return <Empty>Running…</Empty>;
  return (
    <>
      {outdated && <Callout tone="warn">The draft has changed since this run.</Callout>}
      {run.error && <Callout>{run.error.message}</Callout>}
    </>
  );
}

export function Tests({ tests, draft }: { tests: ReturnType<typeof useTests>; draft: Draft }) {
  const results = (tests.data ?? []).toSorted((a, b) => Number(a.passed) - Number(b.passed));
  const failed = results.filter((result) => !result.passed).length;
  return (
    <>
      <Progress run={tests} outdated={tests.variables !== draft}>
        Run tests tries the draft against the project’s tests, and against those of the shipped scripts that it replaces.
      </Progress>
      {tests.isSuccess && results.length === 0 && <Empty>There are no tests. Add a file whose name ends in _test.yaml.</Empty>}
      {results.length > 0 && (
        <Callout tone={failed > 0 ? "bad" : "good"}>
          <strong>
            {failed > 0 ? `${failed} of ${plural(results.length, "test")} failed` : `${plural(results.length, "test")} passed`}
          </strong>
        </Callout>
      )}
      <ul className="script-list">
        {results.map(({ name, place, passed, failure }, at) => (
          <li key={at}>
            <div className="script-line">
              <Badge tone={passed ? "good" : "bad"}>{passed ? "ok" : "fails"}</Badge>
              <span>{name ?? "The file cannot be run"}</span>
            </div>
            <PlaceLink place={place} />
            {failure && <pre tabIndex={0}>{failure}</pre>}
          </li>
        ))}
      </ul>
    </>
  );
}
