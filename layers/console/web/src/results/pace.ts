export const sleep = (milliseconds: number) => new Promise((wake) => setTimeout(wake, milliseconds));

/** In milliseconds: the work after which a rest is due, the longest rest, and the stretch over which it is judged. */
const [turn, longestRest, stretch] = [8, 250, 2000];

/** Leaves two thirds of the time to the rest of the page. */
export class Pace {
  /** Whether working and resting have taken nearly all of the last stretch. */
  behind = false;

  private worked = 0;
  private taken = 0;
  private since = performance.now();

  async work(piece: () => void) {
    const began = performance.now();
    piece();
    if ((this.worked += performance.now() - began) > turn) {
      await sleep(Math.min(2 * this.worked, longestRest));
      this.worked = 0;
    }
    const now = performance.now();
    this.taken += now - began;
    if (now - this.since < stretch) return;
    this.behind = this.taken > 0.8 * (now - this.since);
    [this.taken, this.since] = [0, now];
  }
}
