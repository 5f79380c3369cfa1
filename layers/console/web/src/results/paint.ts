import { colour } from "../ui/theme";
import { valueAt, type Grid } from "./matrix";

export interface Picture {
  grid: Grid;
  /** The grid's rows and columns, as they are shown. */
  order: number[];
  /** The value with the fullest colour. */
  scale: number;
  /** Of the whole square, in pixels. */
  side: number;
}

/** The least sides of a cell, in pixels, for names beside it, and for a figure in it. */
const room = { names: 10, figures: 34 };
const labelWidth = 64;

/** Where the cells begin, from the left and from the top, and how large each is. */
export function layOut({ order, side }: Pick<Picture, "order" | "side">) {
  const margin = (side - labelWidth) / order.length >= room.names ? labelWidth : 0;
  return { margin, cell: (side - margin) / order.length };
}

const channels = (token: string) => {
  const hex = colour(token).trim().slice(1);
  return (hex.length === 3 ? hex.replace(/./g, "$&$&") : hex).match(/../g)?.map((pair) => parseInt(pair, 16)) ?? [];
};

/** Opaque pixels, from the colour of −1 through the surface's to that of 1. */
function palette(steps: number) {
  const [low, middle, high] = [channels("--series-2"), channels("--surface"), channels("--series-1")];
  const pixels = Array.from({ length: 2 * steps + 1 }, (_, at) => {
    const [end, share] = [at < steps ? low : high, Math.abs(at - steps) / steps];
    return [...middle.map((from, channel) => from + share * ((end[channel] ?? 0) - from)), 255];
  });
  return new Uint32Array(Uint8ClampedArray.from(pixels.flat()).buffer);
}

/** One pixel for each cell, so that a million cost no more than a few milliseconds. */
function cells({ grid, order, scale }: Picture) {
  const steps = 100;
  const [colours, image] = [palette(steps), new ImageData(order.length, order.length)];
  const pixels = new Uint32Array(image.data.buffer);
  let at = 0;
  for (const row of order) {
    for (const column of order) {
      const share = valueAt(grid, row, column) / scale;
      pixels[at++] = Number.isNaN(share) ? 0 : (colours[Math.round(steps * (1 + Math.max(-1, Math.min(1, share))))] ?? 0);
    }
  }
  const canvas = new OffscreenCanvas(order.length, order.length);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

export function paint(canvas: HTMLCanvasElement, picture: Picture) {
  const { side } = picture;
  const { margin, cell } = layOut(picture);
  canvas.width = canvas.height = Math.round(side * devicePixelRatio);
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = colour("--line");
  pen.fillRect(margin, margin, side, side);
  pen.imageSmoothingEnabled = cell < 1;
  pen.drawImage(cells(picture), margin, margin, side - margin, side - margin);
  pen.font = `${Math.min(12, cell)}px ${colour("--font")}`;
  pen.textBaseline = "middle";
  if (cell >= room.figures) writeFigures(pen, picture);
  if (margin > 0) writeNames(pen, picture);
}

function writeFigures(pen: CanvasRenderingContext2D, picture: Picture) {
  const { grid, order, scale } = picture;
  const { margin, cell } = layOut(picture);
  const [onPale, onFull] = [colour("--text"), colour("--on-accent")];
  const digits = scale < 100 ? 2 : 0;
  const spelling = new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" });
  pen.textAlign = "center";
  order.forEach((row, y) =>
    order.forEach((column, x) => {
      const value = valueAt(grid, row, column);
      pen.fillStyle = Math.abs(value) / scale > 0.7 ? onFull : onPale;
      if (!Number.isNaN(value)) pen.fillText(spelling.format(value), margin + (x + 0.5) * cell, margin + (y + 0.5) * cell, cell - 4);
    }),
  );
}

function writeNames(pen: CanvasRenderingContext2D, picture: Picture) {
  const { margin, cell } = layOut(picture);
  const [ink, gap] = [colour("--muted"), colour("--surface")];
  picture.order.forEach((place, at) => {
    const whole = picture.grid.names[place] ?? "";
    const [name, edge] = [whole.length > 9 ? `${whole.slice(0, 8)}…` : whole, margin + at * cell];
    pen.fillStyle = gap;
    pen.fillRect(margin, edge, picture.side, 1);
    pen.fillRect(edge, margin, 1, picture.side);
    pen.fillStyle = ink;
    pen.textAlign = "right";
    pen.fillText(name, margin - 6, edge + cell / 2, margin - 6);
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.textAlign = "left";
    pen.fillText(name, 6 - margin, edge + cell / 2, margin - 6);
    pen.restore();
  });
}
