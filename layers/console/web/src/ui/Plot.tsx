import "uplot/dist/uPlot.min.css";
import "./plot.css";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import uPlot from "uplot";
import { clock, number } from "./format";
import { drawLimit, drawMarks, markNear, type Mark } from "./marks";
import { colour, useTheme } from "./theme";

type Format = (value?: number | null) => string;

export interface Series {
  label: string;
  /** One for each time; null leaves a gap. */
  values: (number | null)[];
  /** Series with the same format share an axis. */
  format?: Format;
  /** A level to draw as a dashed line. */
  limit?: number;
  /** Follows its value in the legend. */
  control?: ReactNode;
}

interface Props {
  /** Seconds since 1970, rising; or any rising numbers, with formatTime. */
  times: number[];
  series: Series[];
  format?: Format;
  formatTime?: (time: number) => string;
  /** The times to show, if not all. */
  from?: number;
  to?: number;
  marks?: Mark[];
  height?: number;
  /** Lets the axis leave out zero. */
  fitted?: boolean;
}

const seriesColour = (at: number) => `--series-${(at % 8) + 1}`;
const isWhole = (value: number | null) => Number.isInteger(value ?? 0);
const timeOfDay = (time: number) => clock(1000 * time);
/** The seconds between two ticks. uPlot's own go from one minute to five, which leaves a narrow chart a single tick. */
const clockSteps = [1, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

/** A line chart as wide as its parent. Its legend gives the values under the pointer, or else the latest. */
export function Plot(props: Props) {
  const { times, series, format = number, formatTime = timeOfDay, from, to, marks, height = 160 } = props;
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [pointed, setPointed] = useState<{ at: number; mark?: Mark }>();
  const theme = useTheme();
  const formats = series.map((each) => each.format ?? format);
  // Each series' scale is named for the first series with its format.
  const scales = formats.map((each) => formats.indexOf(each)).join();

  const latest = useEffectEvent(() => ({ ...props, formats, formatTime }));
  useEffect(() => {
    if (!holder.current) return;
    const made = new uPlot(options(scales, height, latest, setPointed), [[]], holder.current);
    made.over.addEventListener("click", () => markNear(made, latest().marks)?.open());
    const resizing = new ResizeObserver(([entry]) => made.setSize({ width: entry?.contentRect.width ?? 0, height }));
    resizing.observe(holder.current);
    plot.current = made;
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, [scales, height, theme]);

  useEffect(() => {
    plot.current?.setData([times, ...series.map((each) => each.values)]);
  }, [times, series, from, to, marks, height, theme]);

  const at = pointed?.at ?? times.length - 1;
  return (
    <figure className="plot">
      <div ref={holder} className={pointed?.mark ? "on-mark" : ""} style={{ height }} aria-hidden />
      {pointed && <small className="plot-tip clipped">{pointed.mark?.text() ?? (at in times && formatTime(times[at] ?? 0))}</small>}
      <figcaption>
        {series.map((each, index) => (
          <span key={each.label}>
            <i style={{ background: `var(${seriesColour(index)})` }} />
            <span className="clipped muted">{each.label}</span>
            <strong>{formats[index]?.(each.values[at])}</strong>
            {each.control}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}

function options(
  scaleList: string,
  height: number,
  latest: () => Props & { formats: Format[]; formatTime: (time: number) => string },
  point: (pointed?: { at: number; mark?: Mark }) => void,
): uPlot.Options {
  const scales = scaleList ? scaleList.split(",") : [];
  const distinct = [...new Set(scales)];
  const line = { stroke: colour("--line"), width: 1 };
  const isClock = latest().formatTime === timeOfDay;
  const axis = { stroke: colour("--muted"), font: `11px ${colour("--font")}`, ticks: { show: false }, gap: 4 };
  const range: uPlot.Range.Function = (_, least: number | null, most: number | null, scale) => {
    if (latest().fitted && least !== null && most !== null) return uPlot.rangeNum(least, most, 0.1, true);
    const limits = latest().series.map((each, at) => (scales[at] === scale ? (each.limit ?? 0) : 0));
    const [low, high] = [Math.min(0, least ?? 0), Math.max(most ?? 0, ...limits)];
    return low === high ? [0, 1] : uPlot.rangeNum(low, high, 0.1, true);
  };
  return {
    width: 0,
    height,
    padding: [10, distinct.length > 1 ? 0 : 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      x: { time: isClock, range: (_, first, last) => [latest().from ?? first, latest().to ?? last] },
      ...Object.fromEntries(distinct.map((scale) => [scale, { range }])),
    },
    axes: [
      {
        ...axis,
        size: 24,
        gap: 8,
        space: 70,
        ...(isClock && { incrs: clockSteps }),
        grid: { show: false },
        values: (_, ticks) => ticks.map((time) => latest().formatTime(time)),
      },
      ...distinct.map((scale, at): uPlot.Axis => {
        const values = (_: uPlot, ticks: number[]) => {
          const format = latest().formats[Number(scale)] ?? number;
          const counts = format === number && latest().series.every((each, at) => scales[at] !== scale || each.values.every(isWhole));
          return ticks.map((value) => (counts && !isWhole(value) ? "" : format(value)));
        };
        // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- the library's enum of sides exists only as a type
        return { ...axis, scale, values, size: at ? 46 : 58, space: 26, side: at ? 1 : 3, grid: at ? { show: false } : line };
      }),
    ],
    series: [{}, ...scales.map((scale, at) => ({ scale, stroke: colour(seriesColour(at)), width: 1.5, points: { show: false } }))],
    hooks: {
      drawAxes: [
        (plot) => {
          drawMarks(plot, latest().marks);
          latest().series.forEach((each, at) => drawLimit(plot, each.limit, scales[at]));
        },
      ],
      setCursor: [(plot) => point(plot.cursor.idx == null ? undefined : { at: plot.cursor.idx, mark: markNear(plot, latest().marks) })],
    },
  };
}
