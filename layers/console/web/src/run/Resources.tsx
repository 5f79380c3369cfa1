import type { Schemas } from "../api/client";
import { percent, plural } from "../ui/format";
import { Badge, Callout, Panel } from "../ui/parts";
import { bandOf } from "./load";
import { Meter } from "./Meter";

export function Machines({ status }: { status: Schemas["Status"] }) {
  const { slots = 0, free_slots = 0 } = status.observables;
  const { cluster, machines } = status;
  return (
    <Panel title="Machines" actions={<small>{`${Math.max(0, free_slots)} of ${plural(slots, "slot")} free`}</small>} flush>
      {cluster?.trouble && <Callout>{cluster.trouble}</Callout>}
      <ul className="run-list">
        {cluster && (
          <li>
            <small>{`Led by ${cluster.leader}, with ${cluster.standbys ? `${cluster.standbys.join(", ")} standing by` : "no standby"}`}</small>
          </li>
        )}
        {machines?.map((machine) => (
          <Machine key={machine.name} {...machine} />
        ))}
      </ul>
    </Panel>
  );
}

function Machine({
  name,
  slots,
  used = 0,
  available,
  draining,
  provisioned,
  observables: { cpu, memory } = {},
  homes,
  devices,
}: Schemas["Machine"]) {
  const notes = [homes && `home of ${homes.join(", ")}`, devices && `offers ${devices.join(", ")}`, provisioned && "provisioned"].filter(
    Boolean,
  );
  return (
    <li>
      <div className="run-line">
        <strong className="clipped">{name}</strong>
        {!available ? (
          <Badge tone="bad">away</Badge>
        ) : draining ? (
          <Badge tone="warn">draining</Badge>
        ) : (
          <Badge tone="good">available</Badge>
        )}
      </div>
      <div className="run-gauges">
        <small>slots</small>
        <Meter share={used / Math.max(1, slots)} tone={used > slots ? "bad" : "accent"} />
        <small>{`${used} of ${slots}`}</small>
        {cpu !== undefined && <Share label="cpu" share={cpu} />}
        {memory !== undefined && <Share label="memory" share={memory} />}
      </div>
      {notes.length > 0 && <small>{notes.join(" · ")}</small>}
    </li>
  );
}

export function Devices({ devices }: { devices: Schemas["Device"][] }) {
  return (
    <Panel title="Devices" flush>
      <ul className="run-list">
        {devices.map(({ name, address, available, engines, free_engines, load, trouble }) => (
          <li key={name}>
            <div className="run-line">
              <strong className="clipped">{name}</strong>
              <Badge tone={available ? "good" : "bad"}>{available ? "available" : "away"}</Badge>
            </div>
            {available && (
              <div className="run-gauges">
                <small>engines</small>
                <Meter share={1 - free_engines / Math.max(1, engines)} tone="accent" />
                <small>{`${engines - free_engines} of ${engines}`}</small>
                <Share label="load" share={load} />
              </div>
            )}
            <small>{trouble ?? address}</small>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Share({ label, share }: { label: string; share: number }) {
  return (
    <>
      <small>{label}</small>
      <Meter share={share} tone={bandOf(share).tone} />
      <small>{percent(share)}</small>
    </>
  );
}
