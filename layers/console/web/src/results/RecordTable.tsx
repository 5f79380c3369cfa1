import { memo, useCallback, useState } from "react";
import { unknown } from "../ui/format";
import type { Entry, Feed } from "./feed";
import { shortened, type Output } from "./fields";
import { useDigest } from "./sources";

const pageLength = 50;
const isNumeric = (type: string) => type === "int" || type === "float";

/** The latest records, newest first. While no more come into view, the earlier ones can be paged through. */
export function RecordTable({ feed, output, still }: { feed: Feed; output: Output; still: boolean }) {
  const make = useCallback(() => ({ add: () => undefined, view: () => feed.latest() }), [feed]);
  const entries = useDigest(feed, make) ?? [];
  const [turned, setTurned] = useState(0);
  if (!still && turned > 0) setTurned(0);
  const end = entries.length - turned * pageLength;
  const page = entries.slice(Math.max(0, end - pageLength), end).reverse();
  if (entries.length === 0) return null;
  return (
    <>
      <div className="results-table" tabIndex={0} role="group" aria-label="Records">
        <table>
          <thead>
            <tr>
              <th className="numeric">#</th>
              {output.fields?.map(({ name, type }) => (
                <th key={name} className={isNumeric(type) ? "numeric" : type} title={type}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {page.map((entry, at) => (
              <Row key={at} entry={entry} output={output} />
            ))}
          </tbody>
        </table>
      </div>
      {still && entries.length > pageLength && (
        <footer className="row end">
          <small>
            Page {turned + 1} of {Math.ceil(entries.length / pageLength)}
          </small>
          <button disabled={turned === 0} onClick={() => setTurned(turned - 1)}>
            Newer
          </button>
          <button disabled={end <= pageLength} onClick={() => setTurned(turned + 1)}>
            Older
          </button>
        </footer>
      )}
    </>
  );
}

/** Keeps the digits of an integer that a number of JavaScript cannot hold, where the browser tells them. */
function exactly(_: string, value: unknown, context?: { source?: string }) {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? (context?.source ?? value) : value;
}

const spelt = (value: unknown) => shortened(typeof value === "string" ? value : value == null ? unknown : JSON.stringify(value));
const rounded = new Intl.NumberFormat("en", { useGrouping: false, minimumFractionDigits: 4, maximumFractionDigits: 4 });

function briefly(value: unknown, type: string) {
  if (type !== "float" || typeof value !== "number") return spelt(value);
  return value !== 0 && Math.abs(value) < 0.001 ? value.toExponential(2) : rounded.format(value);
}

const Row = memo(function Row({ entry, output }: { entry: Entry; output: Output }) {
  const record = JSON.parse(entry.json, exactly) as Record<string, unknown>;
  return (
    <tr>
      <td className="numeric muted">{entry.number}</td>
      {output.fields?.map(({ name, type }) => (
        <td key={name} className={isNumeric(type) ? "numeric" : undefined} title={spelt(record[name])}>
          {briefly(record[name], type)}
        </td>
      ))}
    </tr>
  );
});
