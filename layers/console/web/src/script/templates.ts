import { isTest } from "./files";

const script = (name: string) => `local qm = require "qm"

qm.tactic "${name}_add_task" {
  doc = "Add one task.",
  plan = function(plan, node)
    plan:scale(node, node.parallelism + 1)
  end,
}

qm.strategy "${name}" {
  on = "tick", each = "node", kinds = { "family" },
  when = function(node) return node.capacity > 0.9 end,
  sustained = "5s", cooldown = "30s",
  tactics = { "${name}_add_task" },
}
`;

const test = `model: ../qm.yaml
tests:
  - name: it does nothing while nothing is measured
    steps:
      - for: 10s
        expect: []
`;

const spec = `local qm = require "qm"

qm.test "it does nothing while nothing is measured" {
  model = "../qm.yaml",
  steps = { { ["for"] = "10s", expect = {} } },
}
`;

/** What a new file begins with. */
export function templateFor(name: string) {
  if (isTest(name)) return (name.endsWith(".lua") ? spec : test).replace("../", "../".repeat(name.split("/").length));
  if (name.includes("/")) return "local module = {}\n\nreturn module\n";
  return script(name.replace(/\.lua$/, "").replace(/\W|^(?=\d)/g, "_"));
}
