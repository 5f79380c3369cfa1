import type { Tone } from "../ui/parts";

/** A bar that is full at 1. The figure must stand beside it. */
export function Meter({ share = 0, tone }: { share?: number; tone: Tone }) {
  return (
    <span className={`meter ${tone}`} aria-hidden>
      <span style={{ width: `${Math.round(100 * Math.min(1, share))}%` }} />
    </span>
  );
}
