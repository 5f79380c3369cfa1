import { href } from "../shell/route";
import { Field, Panel } from "../ui/parts";
import { useDraft } from "./draft";
import { Faults, Group, Name, OtherKeys, ParamSetting, Rules, Setting, yesOrNo } from "./fields";
import type { Graph } from "./graph";
import { jobKeys, JobSettings } from "./JobForm";
import { show } from "./view";

const pipelineKeys = ["nodes", "priority", "scaling", "objectives", "constraints"];
const liveKeys = ["allow_shedding", "allow_approximation"];

export function PipelineForm({ graph: { name, path, isJob } }: { graph: Graph }) {
  const { model, edit, review } = useDraft();
  const figures = ["performance", "pipelines", name];
  const rename = (next: string) => {
    edit((model) => model.rename(path, next).rename(figures, next));
    show({ pipeline: next });
  };
  const remove = (
    <button className="danger" onClick={() => edit((model) => model.remove(path).clear(figures))}>
      Remove pipeline
    </button>
  );
  const objectives = review.components.objectives.filter((objective) => !(isJob && objective.name.startsWith("latency")));
  const hosts = model.keys("performance", "hosts");
  return (
    <Panel title="Pipeline" actions={remove} className="design-inspector">
      <div className="stack">
        <Field label="Name">
          <Name label="Name" name={name} taken={model.keys("pipelines")} onRename={rename} />
          <Faults path={path} />
        </Field>
        <div className="design-columns">
          <Setting path={[...path, "priority"]} label="Priority" placeholder="0" />
          <Setting path={[...path, "scaling"]} label="Scaling" choices={["never", "fit", "free"]} placeholder="fit" />
          {!isJob && (
            <>
              <Setting path={[...path, "allow_shedding"]} label="Allow shedding" choices={yesOrNo} placeholder="false" />
              <Setting path={[...path, "allow_approximation"]} label="Allow approximation" choices={yesOrNo} placeholder="false" />
            </>
          )}
        </div>
        {hosts.length > 0 && (
          <Setting path={[...figures, "host"]} label="Host" choices={hosts} hint="Whose cores it shares, in predictions." />
        )}
        <Rules path={[...path, "constraints"]} />
        <OtherKeys path={path} known={[...pipelineKeys, ...(isJob ? jobKeys : liveKeys)]} />
        {isJob && <JobSettings name={name} path={path} />}
        <Group title="Objectives, as upper bounds">
          {objectives.map((objective) => (
            <ParamSetting key={objective.name} path={[...path, "objectives", objective.name]} param={objective} />
          ))}
          <OtherKeys path={[...path, "objectives"]} known={objectives.map((objective) => objective.name)} />
        </Group>
      </div>
    </Panel>
  );
}

export function SubPipelineForm({ graph: { family = "", path } }: { graph: Graph }) {
  return (
    <Panel title="Sub-pipeline" className="design-inspector">
      <div className="stack">
        <p className="muted">
          These nodes together are one algorithm of the family <a href={href("design", { family })}>{family}</a>.
        </p>
        <Faults path={path} />
        <Setting
          path={[...path, "integration"]}
          label="Integration"
          choices={["loose", "tight"]}
          placeholder="loose"
          hint="If tight, its tasks stand ready while another member is in use."
        />
        <OtherKeys path={path} known={["nodes", "output", "integration"]} />
      </div>
    </Panel>
  );
}
