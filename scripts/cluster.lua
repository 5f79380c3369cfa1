-- In a cluster, tasks follow the workers as those come and go, one node at a time. When the slots are spent, the provisioner
-- is asked for a worker (overload.lua says when), and that is given back once the load has fitted without it for a while.
local qm = require "qm"
local remedies = require "lib.remedies"
local sizing = require "lib.sizing"

local settings = qm.settings {
  spread_above = { default = 0.2, min = 0, max = 1, doc = "Imbalance above which a node is spread anew; 1 only empties machines." },
}

---@type fun(): qm.Node?
local function worst() return qm.find(qm.cluster.misplaced, function(node) return not remedies.resting(node, "migrating", true) end) end
---@type fun(machine: qm.Machine): boolean
local function spare(machine) return machine.provisioned and machine.slots <= qm.cluster.free_slots - qm.cluster.reserved_slots end

qm.tactic "spread_node" {
  doc = "Spread anew the node whose tasks are placed worst: on a withdrawn machine, or on one much fuller than another.",
  plan = function(plan) plan:migrate(assert(worst())) end,
  after = function(_, event) -- one that fails twice in a row rests, and the next gets its turn
    local node, outcome = event.action.commands[1].node, event.outcome
    if node then remedies.rest(node, "migrating", outcome.result ~= "applied" and (outcome.reason or outcome.result), 0) end
  end,
}

qm.strategy "balance_machines" {
  doc = "Give a worker that has joined its share of the tasks, and empty one that is withdrawn.",
  on = "tick", sustained = "3s", cooldown = "5s", tactics = { "spread_node" },
  when = function() return worst() and worst().imbalance > settings.spread_above, "none is misplaced, or its migrations keep failing" end,
}

qm.tactic "provision_worker" {
  doc = "A node needs more tasks, and no slot is free: ask for one more worker.",
  when = function(node) return remedies.can_add_tasks(node, true) end,
  plan = function(plan) plan:provision() end,
  after = function(node, event) return remedies.judge(node, event, "a new worker", false) end,
}

qm.strategy "burst" {
  doc = "Add a worker for a node that only the budget keeps from growing.",
  tactics = { "provision_worker" },
  when = function(node)
    if qm.cluster.may_provision == 0 then return false, "no further worker may be provisioned" end
    if node.pipeline.flat_out then return false, "the pipeline reads flat out, so no number of workers would be enough" end
    local wants = node.kind == "family" and not node:pinned "parallelism" and sizing.tasks_wanted(node) > node.parallelism
    local resting = remedies.resting(node, "a new worker")
    return wants and qm.cluster.free_slots <= 0 and not resting, resting or "it is not for want of slots"
  end,
}

qm.tactic "drain_worker" {
  doc = "The others have had room for all the tasks of a provisioned worker for a minute: drain it.",
  plan = function(plan, cluster) plan:drain(qm.find(cluster.machines, spare)) end,
}

qm.strategy "release_workers" {
  doc = "Give back the provisioned workers that are no longer needed, one at a time.",
  on = "tick", sustained = "60s", tactics = { "drain_worker" },
  when = function(cluster) return cluster.leader and qm.find(cluster.machines, spare), "no provisioned worker can be spared" end,
}
