import uPlot from "uplot";
import type { Tone } from "./parts";
import { colour } from "./theme";

/** Something that happened at a time on a Plot. */
export interface Mark {
  time: number;
  text: () => string;
  tone: Tone;
  open: () => void;
}

/** How near, in pixels, the pointer must come to a mark. */
const reach = 6;
/** With more marks than this in view, their lines would hide the chart, and only the heads are drawn. */
const mostLines = 30;

export function markNear(plot: uPlot, marks: Mark[] = []): Mark | undefined {
  const distance = (mark: Mark) => Math.abs(plot.valToPos(mark.time, "x") - (plot.cursor.left ?? -Infinity));
  return marks.filter((mark) => distance(mark) <= reach).sort((a, b) => distance(a) - distance(b))[0];
}

export function drawMarks(plot: uPlot, marks: Mark[] = []) {
  const { ctx, bbox } = plot;
  const unit = uPlot.pxRatio;
  const columns = new Map<number, Tone>();
  for (const mark of marks) {
    const x = Math.round(plot.valToPos(mark.time, "x", true));
    if (x >= bbox.left && x <= bbox.left + bbox.width && columns.get(x) !== "bad") columns.set(x, mark.tone);
  }
  ctx.save();
  for (const tone of new Set(columns.values())) {
    const [heads, lines] = [new Path2D(), new Path2D()];
    for (const [x] of [...columns].filter(([, its]) => its === tone)) {
      heads.moveTo(x - 4 * unit, bbox.top - 7 * unit);
      heads.lineTo(x + 4 * unit, bbox.top - 7 * unit);
      heads.lineTo(x, bbox.top);
      lines.rect(x, bbox.top, unit, bbox.height);
    }
    ctx.fillStyle = colour(tone === "neutral" ? "--muted" : `--${tone}`);
    ctx.globalAlpha = 1;
    ctx.fill(heads);
    ctx.globalAlpha = 0.3;
    if (columns.size <= mostLines) ctx.fill(lines);
  }
  ctx.restore();
}

export function drawLimit(plot: uPlot, limit?: number, scale?: string) {
  if (limit === undefined || scale === undefined) return;
  const { ctx, bbox } = plot;
  const y = plot.valToPos(limit, scale, true);
  ctx.save();
  ctx.strokeStyle = colour("--bad");
  ctx.lineWidth = uPlot.pxRatio;
  ctx.setLineDash([4 * uPlot.pxRatio]);
  ctx.stroke(new Path2D(`M${bbox.left} ${y}h${bbox.width}`));
  ctx.restore();
}
