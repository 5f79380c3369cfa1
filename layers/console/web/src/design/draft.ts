import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { createContext, use, useMemo, useState } from "react";
import { api, body, type Schemas } from "../api/client";
import { user } from "../api/credential";
import { useCalm } from "../ui/calm";
import { store } from "../ui/store";
import { Model } from "./model";
import type { Path } from "./tree";

/** The milliseconds for which typing must pause before the host is asked. */
const pause = 200;
const mostUndone = 200;

/** The versions since the saved one, which is the first. */
export interface Edits {
  versions: Model[];
  now: number;
  typing?: string;
}

/** It outlasts a visit to another page. */
const history = store<Edits>({ versions: [], now: 0 });

addEventListener("beforeunload", (event) => {
  if (history.get().now > 0) event.preventDefault();
});

export const discard = () => history.set({ versions: [], now: 0 });
user.subscribe(discard);

export function travel(steps: number) {
  const { versions, now } = history.get();
  if (versions[now + steps]) history.set({ versions, now: now + steps });
}

export interface Draft {
  model: Model;
  /** Makes an edit. Several in a row that type into the same value are undone as one. */
  edit: (change: (model: Model) => Model, typing?: Path) => void;
  /** The host's word on the model, or on one of a moment ago. */
  review: Schemas["ModelReview"];
  /** The model as the host was last asked about it. */
  asked: Schemas["ModelDraft"];
  /** Whether the review is of what was asked, and not of an earlier draft. */
  reviewed: boolean;
}

export const DraftContext = createContext<Draft | null>(null);

export function useDraft(): Draft {
  const draft = use(DraftContext);
  if (!draft) throw new Error("there is no draft");
  return draft;
}

/** The saved model, with the edits of it. One hook reads both, so that a save changes them in one render. */
export function useDesign() {
  const { data, error } = useQuery({ queryKey: ["design"], queryFn: ({ signal }) => body(api.GET("/api/v1/design", { signal })) });
  return { design: data, error, edits: history.useValue() };
}

/** Edits a saved model, and has the host review it. While there are no edits, it follows the saved one. */
export function useDrafting(design: Schemas["Design"], { versions, now }: Edits) {
  const saved = useMemo(() => new Model(design.revision, design.files), [design.revision, design.files]);
  const model = (now > 0 && versions[now]) || saved;
  const calm = useCalm(model, pause);
  const asked = useMemo(() => calm.draft(), [calm]);
  const reviewing = useQuery({
    queryKey: ["review", asked],
    queryFn: ({ signal }) => body(api.POST("/api/v1/design/review", { body: asked, signal })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  // The last review stays on view while the host refuses one.
  const [review, setReview] = useState(reviewing.data);
  if (reviewing.data && reviewing.data !== review) setReview(reviewing.data);

  const edit: Draft["edit"] = (change, path) => {
    const before = history.get();
    const past = before.now > 0 ? before.versions.slice(0, before.now + 1) : [saved];
    const typing = path && JSON.stringify(path);
    const next = change(past.at(-1) ?? saved);
    if (next === past.at(-1)) return;
    if (typing && typing === before.typing) past.pop();
    const kept = [...past.toSpliced(1, Math.max(0, past.length - mostUndone)), next];
    history.set({ versions: kept, now: kept.length - 1, typing });
  };
  const reviewed = reviewing.isSuccess && !reviewing.isPlaceholderData;
  const current = calm === model && !reviewing.isPlaceholderData;
  return {
    draft: review && { model, edit, review, asked, reviewed },
    edited: now > 0,
    undone: now < versions.length - 1,
    checked: current && reviewing.isSuccess,
    refusal: current ? reviewing.error : null,
  };
}
