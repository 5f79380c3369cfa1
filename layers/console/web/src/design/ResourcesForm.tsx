import { useSession } from "../api/session";
import { Callout, Panel } from "../ui/parts";
import { Entries, Group, OtherKeys, Rules, Setting } from "./fields";
import { mapping, text } from "./tree";

export function ResourcesForm() {
  const administrator = useSession().is();
  return (
    <Panel title="Resources and rules" className="design-sheet">
      <div className="stack">
        {!administrator && <Callout tone="neutral">Only the administrator can change the budget and the devices.</Callout>}
        <fieldset className="stack" disabled={!administrator}>
          <div className="design-columns">
            <Setting
              path={["resources", "slots"]}
              label="Slots"
              placeholder="the sum of their max"
              hint="The most tasks of all family nodes."
            />
            <Setting path={["resources", "reserve"]} label="Reserve" placeholder="0" hint="The share that is left for overload." />
            <Setting path={["resources", "allocation"]} label="Allocation" choices={["any", "one_per_machine"]} placeholder="any" />
          </div>
          <Entries path={["resources", "devices"]} label="Devices" noun="device" fresh={mapping({ address: text("") })} wide>
            {(own) => <Setting path={[...own, "address"]} label="Address" placeholder="127.0.0.1:7411" required />}
          </Entries>
          <OtherKeys path={["resources"]} known={["slots", "reserve", "allocation", "devices"]} />
        </fieldset>
        <Group title="For every pipeline">
          <Rules path={["constraints"]} />
        </Group>
        <Group title="For predictions">
          <Entries path={["performance", "hosts"]} label="Hosts" noun="host" fresh={mapping({ cores: text("4") })} wide>
            {(own) => (
              <div className="design-columns">
                <Setting path={[...own, "cores"]} label="Cores" required />
                <Setting path={[...own, "mttf"]} label="Mean time to failure" placeholder="never" />
                <Setting path={[...own, "mttr"]} label="Mean time to repair" />
              </div>
            )}
          </Entries>
        </Group>
      </div>
    </Panel>
  );
}
