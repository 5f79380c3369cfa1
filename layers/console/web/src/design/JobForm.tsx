import { Group, Setting, yesOrNo } from "./fields";
import { Tasks } from "./NodeForm";
import type { Path } from "./tree";

export const jobKeys = ["target", "address", "job", "account", "ca", "act", "stateless", "elastic", "poll", "patience", "parallelism"];

/** What a pipeline says that is a job on Flink. */
export function JobSettings({ name, path }: { name: string; path: Path }) {
  return (
    <>
      <Group title="Job on Flink">
        <Setting path={[...path, "address"]} label="Address" hint="Of Flink's REST API." required />
        <Setting path={[...path, "job"]} label="Job" placeholder={name} />
        <Setting path={[...path, "act"]} label="Act" choices={yesOrNo} placeholder="false" hint="If false, the policy only advises." />
        <div className="design-columns">
          <Setting path={[...path, "stateless"]} label="Stateless" choices={yesOrNo} placeholder="false" />
          <Setting path={[...path, "elastic"]} label="Elastic" choices={yesOrNo} placeholder="false" />
          <Setting path={[...path, "poll"]} label="Poll" placeholder="1s" />
          <Setting path={[...path, "patience"]} label="Patience" placeholder="5m" />
          <Setting path={[...path, "account"]} label="Account" placeholder="none" />
          <Setting path={[...path, "ca"]} label="Authorities" placeholder="the system's" />
        </div>
      </Group>
      <Group title="Each vertex">
        <Tasks path={[...path, "parallelism"]} most="its limit" />
      </Group>
    </>
  );
}
