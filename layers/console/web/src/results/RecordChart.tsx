import { useCallback, useState } from "react";
import { duration, unknown } from "../ui/format";
import { Empty } from "../ui/parts";
import { Plot } from "../ui/Plot";
import { Choice } from "./Choice";
import type { Feed } from "./feed";
import { measuresOf, namesOf, utc, type Output } from "./fields";
import { Lines, maxLines } from "./lines";
import { useSize } from "./size";
import { useDigest } from "./sources";

const legendHeight = 60;
const fiveDigits = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 5 });
const format = (value?: number | null) => (value == null ? unknown : fiveDigits.format(value));

/** The part of a time that tells those of a chart apart. */
function timeFormat(span: number) {
  const [from, to] = span > 5 * 86400 ? [0, 10] : span > 86400 ? [5, 16] : [11, span > 15 ? 19 : 21];
  return (time: number) => utc(time).slice(from, to);
}

export function RecordChart({ feed, output }: { feed: Feed; output: Output }) {
  const [measures, keys] = [measuresOf(output), namesOf(output, "string", "bool")];
  const [value, setValue] = useState(measures[0] ?? "");
  const [key, setKey] = useState(keys[0] ?? "");
  const [time, setTime] = useState(output.time ?? "");
  const make = useCallback(() => new Lines({ value, key, time }), [value, key, time]);
  const { times = [], series = [], width, crowded } = useDigest(feed, make) ?? {};
  const [measure, { height }] = useSize();
  const { received } = feed.standing.useValue();
  if (received === 0) return null;
  return (
    <>
      <div className="row results-choices">
        <Choice label="Value" names={measures} value={value} onChange={setValue} />
        <Choice label="Over" names={namesOf(output, "timestamp")} none="time of arrival" value={time} onChange={setTime} />
        {keys.length > 0 && <Choice label="A line for each" names={keys} none="(one line)" value={key} onChange={setKey} />}
      </div>
      <div ref={measure} className="results-drawing">
        {times.length > 1 ? (
          <Plot
            times={times}
            series={series}
            format={format}
            formatTime={timeFormat((times.at(-1) ?? 0) - (times[0] ?? 0))}
            height={Math.max(160, height - legendHeight)}
            fitted
          />
        ) : (
          <Empty>A line needs records of two different times.</Empty>
        )}
      </div>
      <footer>
        <small>
          Times are in UTC. {width && `A point is the mean of the records ${width > 0.001 ? `in ${duration(width)}` : "of one time"}. `}
          {crowded && `Only the first ${maxLines} values of ${key} have a line; choose others with the filter.`}
        </small>
      </footer>
    </>
  );
}
