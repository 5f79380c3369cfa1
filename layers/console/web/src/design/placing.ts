import type { XYPosition } from "@xyflow/react";
import { useMemo, useState } from "react";
import { card, layOut } from "../topology/layout";
import { senderOf, type Step } from "./graph";

const flowLength = 64;

export interface Placing {
  of: (step: string) => XYPosition;
  /** Moves a card. From then on all stay where they are. */
  put: (step: string, at: XYPosition) => void;
  /** Follows a card to its new name. */
  rename: (old: string, name: string) => void;
  tidy: () => void;
  /** The layout, unless cards have been placed by hand. */
  automatic?: Map<string, XYPosition>;
}

/** It takes the names and the flows as JSON, so that an edit of anything else costs no layout. */
function useLayout(shape: string) {
  return useMemo(() => {
    const [names, flows] = JSON.parse(shape) as Parameters<typeof layOut>;
    return layOut(names, flows, flowLength);
  }, [shape]);
}

/** Where the cards are. The model does not say, so they are laid out along their flows until one is moved. */
export function usePlacing(steps: Step[]): Placing {
  const [byHand, setByHand] = useState<Map<string, XYPosition>>();
  const flows = steps.flatMap((step) =>
    step.inputs.flatMap((input) => input.from.map((from) => ({ source: senderOf(from), target: step.name }))),
  );
  const laidOut = useLayout(JSON.stringify([steps.map((step) => step.name), flows]));

  const places = new Map(byHand ?? laidOut);
  for (const { name } of steps.filter((step) => !places.has(step.name))) {
    const sender = places.get(flows.find((flow) => flow.target === name)?.source ?? "");
    const at = sender ? { x: sender.x + card.width + flowLength, y: sender.y } : { ...([...places.values()][0] ?? { x: 0, y: 0 }) };
    const covers = (other: XYPosition) => Math.abs(other.x - at.x) < card.width && Math.abs(other.y - at.y) < card.height;
    while ([...places.values()].some(covers)) at.y += card.height + 24;
    places.set(name, at);
  }
  const of = (step: string) => places.get(step) ?? { x: 0, y: 0 };
  const put = (step: string, at: XYPosition) => setByHand(new Map(places).set(step, at));
  return {
    of,
    put,
    rename: (old, name) => byHand && put(name, of(old)),
    tidy: () => setByHand(undefined),
    automatic: byHand ? undefined : laidOut,
  };
}
