-- A node keeps up with its input, and within its pipeline's objective on latency. It gets more tasks first, as that costs no
-- quality, if need be on a new worker (cluster.lua); then a faster algorithm (switching.lua); and last of all fewer records (shedding.lua).
local qm = require "qm"
local remedies = require "lib.remedies"
local sizing = require "lib.sizing"

local settings = qm.settings {
  overload_above = { default = 0.9, min = 0.1, doc = "Load above which a node is overloaded; 1 is fully busy." },
  grow_spacing = { default = 2, min = 0, doc = "Time from a rescale to the next remedy, in multiples of the pause that it caused." },
}

qm.tactic "scale_out" {
  doc = "Add, in one step, the tasks that demand and backlog need, here and at the other overloaded nodes of the pipeline.",
  when = function(node) return remedies.can_add_tasks(node) end,
  plan = function(plan, node)
    local needed, most = sizing.tasks_wanted(node), node.reachable_parallelism
    if needed <= node.parallelism then return "its tasks are enough for demand and backlog" end
    plan:resize(node, needed)
    for _, other in ipairs(node.pipeline.nodes) do
      local overloaded = other ~= node and (other:get "load" or 0) > settings.overload_above and not other:pinned "parallelism"
      if overloaded and remedies.can_add_tasks(other) then plan:resize(other, math.max(other.parallelism, sizing.tasks_wanted(other))) end
    end
    return ("%s; that needs %d tasks, and it may have %d"):format(sizing.complaint(node), needed, most)
  end,
  settle = "2s", after = remedies.judge_tasks, -- within the cooldown, so that one step is judged before the next
}

qm.strategy "relieve_overload" {
  doc = "Relieve a node that cannot keep up with its input, or makes its pipeline late.",
  on = "tick", each = "node", sustained = "2s", cooldown = "3s",
  tactics = { "scale_out", "take_slots", "burst", "switch_algorithm", "shed_load" },
  when = function(node)
    if not (node.scalable or node.pipeline.allow_shedding) then return false, "it cannot be scaled or switched" end
    local load, limit, late = sizing.pressure(node), settings.overload_above, sizing.late(node)
    if late then limit = node.service_time > node.pipeline.latency_bound and 0 or limit * sizing.settings.late_factor end
    if load <= limit then return false, ("its load of %.2f is not above %.2f"):format(load, limit) end
    local patient = sizing.anticipates(node) and not (late and qm.now() - late.since > 5 * node.startup)
    if patient and remedies.can_add_tasks(node) then return false, "it is sized by its forecast" end
    local holdup = node:holdup(sizing.settings.blocked_above)
    if holdup then return false, ("it is held up by %s further on, so relieving it would not help"):format(holdup.name) end
    return node.rest >= settings.grow_spacing, ("since the last rescale, only %.1f times its pause has passed"):format(node.rest)
  end,
}
