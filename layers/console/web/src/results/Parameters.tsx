import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, queries, type Schemas } from "../api/client";
import { Callout, Field, Panel } from "../ui/parts";

type Offer = Schemas["Offer"];

export function Parameters({ pipeline }: { pipeline: Schemas["Descriptor"] }) {
  return (
    <Panel title="Parameters">
      <div className="stack">
        {pipeline.parameters?.map((offer) => (
          <Parameter key={`${offer.node}/${offer.name}`} pipeline={pipeline.name} offer={offer} />
        ))}
        <small>
          {pipeline.parameters?.length
            ? `The policy decides on each request. A change holds for everyone who uses ${pipeline.name}.`
            : "This pipeline offers none."}
        </small>
      </div>
    </Panel>
  );
}

function rangeOf({ min, max }: Offer) {
  if (min && max) return `From ${min} to ${max}.`;
  return min ? `At least ${min}.` : max && `At most ${max}.`;
}

function Parameter({ pipeline, offer }: { pipeline: string; offer: Offer }) {
  // Until something is typed, the field follows the value in force.
  const [typed, setTyped] = useState<string>();
  const value = typed ?? offer.value;
  const request = useMutation({
    mutationFn: () =>
      body(
        api.POST("/api/v1/pipelines/{pipeline}/requests", {
          params: { path: { pipeline } },
          body: { node: offer.node, parameter: offer.name, value },
        }),
      ),
    onSuccess: async ({ accepted }) => {
      await queries.invalidateQueries({ queryKey: ["descriptors"] });
      if (accepted) setTyped(undefined);
    },
  });
  const choices = offer.type === "bool" ? ["true", "false"] : offer.one_of;
  const name = `${offer.name} of ${offer.node}`;
  const control = {
    value,
    onChange: (event: { target: { value: string } }) => {
      setTyped(event.target.value);
      request.reset();
    },
  };
  const refusal =
    request.error?.message ?? (request.data?.accepted === false && `Turned down: ${request.data.reason ?? "no reason is given"}`);
  return (
    <form
      className="results-parameter"
      onSubmit={(event) => {
        event.preventDefault();
        if (!request.isPending) request.mutate();
      }}
    >
      <Field label={name}>
        {choices?.length ? (
          <select {...control}>
            {[...new Set([...choices, offer.value])].map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ) : (
          <input {...control} />
        )}
      </Field>
      <button aria-label={`Request ${name}`} aria-disabled={request.isPending}>
        Request
      </button>
      {offer.doc && <small>{offer.doc}</small>}
      <small>{[rangeOf(offer), value !== offer.value && `In force: ${offer.value}`].filter(Boolean).join(" ")}</small>
      <div role="status">
        {refusal && <Callout>{refusal}</Callout>}
        {request.data?.accepted && <Callout tone="good">Accepted.</Callout>}
      </div>
    </form>
  );
}
