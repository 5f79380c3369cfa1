import { useCallback, useEffect, useMemo, useRef, useState, type KeyboardEvent, type PointerEvent } from "react";
import { number, unknown } from "../ui/format";
import { useTheme } from "../ui/theme";
import { Choice } from "./Choice";
import type { Feed } from "./feed";
import { measuresOf, namesOf, shortened, utc, type Output } from "./fields";
import { grouped, Matrix, maxNames, strongest, valueAt, type Grid } from "./matrix";
import { layOut, paint, type Picture } from "./paint";
import { useSize } from "./size";
import { useDigest } from "./sources";

const listed = 12;
const alphabet = new Intl.Collator("en", { numeric: true });
const figure = (value: number) => (Number.isNaN(value) ? unknown : value.toFixed(3));

/** By the grouping, and then by name. */
function orderOf({ names }: Grid, grouping: string[] = []) {
  const ranks = new Map(grouping.map((name, rank) => [name, rank]));
  const rows = names.map((name, place) => ({ name, place, rank: ranks.get(name) ?? maxNames }));
  return rows.sort((a, b) => a.rank - b.rank || alphabet.compare(a.name, b.name)).map((row) => row.place);
}

/** The latest value for each pair of the output's first two texts, such as the correlation of two symbols. */
export function HeatMap({ feed, output }: { feed: Feed; output: Output }) {
  const measures = measuresOf(output);
  const [value, setValue] = useState(measures[0] ?? "");
  // It is worked out once, so that the names stay where they are.
  const [grouping, setGrouping] = useState<string[]>();
  const make = useCallback(() => {
    const [row = "", column = ""] = namesOf(output, "string");
    return new Matrix({ row, column, value, time: output.time });
  }, [output, value]);
  const grid = useDigest(feed, make);
  const pairs = useMemo(() => (grid ? strongest(grid, listed) : []), [grid]);
  const order = useMemo(() => (grid ? orderOf(grid, grouping) : []), [grid, grouping]);
  if (!grid?.names.length) return null;

  const scale = value === "correlation" ? 1 : Math.abs(pairs[0]?.value ?? 0) || 1;
  return (
    <>
      <div className="row results-choices">
        {measures.length > 1 && <Choice label="Value" names={measures} value={value} onChange={setValue} />}
        <button aria-pressed={!!grouping} onClick={() => setGrouping(grouping ? undefined : grouped(grid))}>
          Group alike
        </button>
        <span className="row results-scale muted">
          {number(-scale)} <i /> {number(scale)}
        </span>
        <span className="muted">
          {grid.crowded && "the first "}
          {grid.names.length} × {grid.names.length} {grid.time && `at ${utc(grid.time)} UTC`}
        </span>
      </div>
      <div className="results-heat">
        <Cells grid={grid} order={order} scale={scale} />
        <table aria-label="Strongest pairs">
          <thead>
            <tr>
              <th colSpan={3}>Strongest pairs</th>
            </tr>
          </thead>
          <tbody>
            {pairs.map((pair, at) => (
              <tr key={at}>
                <td>{shortened(grid.names[pair.row] ?? "")}</td>
                <td>{shortened(grid.names[pair.column] ?? "")}</td>
                <td className="numeric">{figure(pair.value)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

const arrows: Partial<Record<string, [number, number]>> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const readoutHeight = 28;

/** The map itself. The pointer or the arrow keys pick a cell to read. */
function Cells({ grid, order, scale }: Omit<Picture, "side">) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [measure, { width, height }] = useSize();
  const [picked, setPicked] = useState<{ x: number; y: number }>();
  const side = Math.max(120, Math.min(width, height - readoutHeight));
  const theme = useTheme();
  useEffect(() => {
    if (canvas.current) paint(canvas.current, { grid, order, scale, side });
  }, [grid, order, scale, side, theme]);

  const { margin, cell } = layOut({ order, side });
  const within = (at: number) => Math.max(0, Math.min(order.length - 1, Math.floor(at)));
  const point = ({ nativeEvent: { offsetX, offsetY } }: PointerEvent) =>
    setPicked({ x: within((offsetX - margin) / cell), y: within((offsetY - margin) / cell) });
  const step = (event: KeyboardEvent) => {
    const [right, down] = arrows[event.key] ?? [0, 0];
    if (!right && !down) return;
    event.preventDefault();
    setPicked({ x: within((picked?.x ?? 0) + right), y: within((picked?.y ?? 0) + down) });
  };
  const [row = 0, column = 0] = picked ? [order[picked.y], order[picked.x]] : [];
  return (
    <div ref={measure} className="results-cells">
      <canvas
        ref={canvas}
        style={{ width: side, height: side }}
        tabIndex={0}
        role="application"
        aria-label="Matrix"
        onPointerMove={point}
        onKeyDown={step}
      />
      {picked && <i style={{ left: margin + picked.x * cell, top: margin + picked.y * cell, width: cell, height: cell }} />}
      <output className="clipped" style={{ paddingLeft: margin }}>
        {picked ? (
          `${shortened(grid.names[row] ?? "")} × ${shortened(grid.names[column] ?? "")}: ${figure(valueAt(grid, row, column))}`
        ) : (
          <small>Point at a cell, or go there with the arrow keys.</small>
        )}
      </output>
    </div>
  );
}
