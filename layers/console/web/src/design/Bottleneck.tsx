import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../api/client";
import { duration, percent, rate } from "../ui/format";
import { Callout, Panel } from "../ui/parts";
import { useDraft } from "./draft";

/** Once it has been asked for, the prediction follows the draft. */
export function usePrediction(pipeline = "") {
  const { asked, review, reviewed } = useDraft();
  const [atRate, setRate] = useState<number>();
  const sound = review.faults.length === 0;
  const wanted = sound && atRate !== undefined;
  const { data, error, refetch } = useQuery({
    queryKey: ["prediction", asked, pipeline, atRate],
    queryFn: ({ signal }) => body(api.POST("/api/v1/design/prediction", { body: { draft: asked, pipeline, rate: atRate }, signal })),
    enabled: wanted && reviewed,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const ask = (next: number) => (next === atRate ? void refetch() : setRate(next));
  return { sound, wanted, ask, error: wanted ? error : null, prediction: wanted && !error ? data : undefined };
}

export function Bottleneck({ sound, wanted, ask, error, prediction }: ReturnType<typeof usePrediction>) {
  const [typed, setTyped] = useState("");
  const form = (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        ask(Number(typed));
      }}
    >
      <input
        type="number"
        min="0"
        step="any"
        aria-label="Records a second"
        placeholder="records/s"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <button disabled={!sound}>Predict</button>
    </form>
  );
  return (
    <Panel title="Bottleneck" actions={form} className="design-bottleneck">
      {error && <Callout tone="warn">{error.message}</Callout>}
      {wanted && !error && !prediction && <p className="muted">Predicting…</p>}
      {!wanted && (
        <p className="muted">
          {sound ? "Choose a rate, or leave it empty for the pipeline's own." : "It can be predicted once the model has no faults."}
        </p>
      )}
      {prediction && (
        <>
          <p>
            At {rate(prediction.rate)}, <strong>{prediction.bottleneck}</strong> is the bottleneck, with a load of{" "}
            <strong>{percent(prediction.load)}</strong>.{" "}
            {prediction.overloaded ? "Its backlog would grow without end." : `A record takes about ${duration(prediction.response_time)}.`}
            {prediction.max_rate != null && ` The pipeline can carry ${rate(prediction.max_rate)}.`}
          </p>
          {prediction.measured && <small>Measured in the host&apos;s latest run: {prediction.measured.join(", ")}.</small>}
          {prediction.warnings?.map((warning) => (
            <small key={warning}>{warning}</small>
          ))}
        </>
      )}
    </Panel>
  );
}
