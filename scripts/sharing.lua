-- Slots go where they are needed, by priority and fairly among equals, and no more are in use than the budget has.
local qm = require "qm"
local remedies = require "lib.remedies"
local sizing = require "lib.sizing"

local settings = qm.settings {
  give_up_to = { default = 0.7, min = 0.1, max = 1, doc = "Highest load that giving up idle slots may lead to." },
  share_down_to = { default = 0.5, min = 0.01, max = 1, doc = "Lowest load that sharing may lead to." },
}

---The tasks with which a node would run at a load, if it is known to have caught up.
---@type fun(node: qm.Node, load: number): number|false|nil
local function tasks_at(node, load)
  local at_ease = node:get "load" and node:get "backlog" and sizing.caught_up(node)
  return at_ease and math.max(node.load, node.capacity) * node.parallelism / load
end

qm.tactic "take_slots" {
  doc = "With no slot free, take those of idle nodes, and then those that a lower priority holds above its minimum.",
  when = function(node) return remedies.can_add_tasks(node, true) end,
  plan = function(plan, node)
    if node.kind ~= "family" or qm.cluster.free_slots ~= 0 then return "it is not for want of slots" end
    local tasks, holders, priority = node.parallelism, qm.cluster.slot_holders, node.pipeline.priority
    local lacking = math.min(sizing.tasks_wanted(node), node.max_parallelism) - tasks
    local idle = plan:shrink(holders, lacking, function(other) return other ~= node and tasks_at(other, settings.give_up_to) end)
    local busy = plan:shrink(holders, lacking - idle, function(other) return other.pipeline.priority < priority and 0 end)
    plan:scale(node, tasks + idle + busy)
    return ("slots that it lacks: %d; idle elsewhere: %d; given by lower priorities: %d"):format(lacking, idle, busy)
  end,
  settle = "2s", after = remedies.judge_tasks,
}

qm.tactic "cut_back" {
  doc = "Free the slots above the budget: shrink from the lowest priority up or, if one machine cannot hold the rest, stop the lowest.",
  plan = function(plan, cluster)
    local holders, excess = cluster.slot_holders, -cluster.free_slots
    if excess <= 0 or #holders == 0 or cluster.leader and cluster.slots == 0 then return "no slot is to be freed" end
    if excess <= cluster.spare_slots or cluster.leader then plan:shrink(holders, excess) else plan:stop(holders[#holders].pipeline) end
    return ("%d slots are in use above the budget, and shrinking can free %d"):format(excess, cluster.spare_slots)
  end,
  after = function(cluster) return cluster.free_slots >= 0 end,
}

qm.tactic "start_displaced" {
  doc = "Start the most important pipeline that a cut of the budget displaced, and that fits again.",
  plan = function(plan, cluster)
    local fitting = qm.find(cluster.displaced, function(pipeline) return pipeline.fixed_slots <= pipeline.room + cluster.spare_slots end)
    if fitting then plan:start(fitting) end
  end,
  after = function(_, event) return event.outcome.result == "applied" end,
}

qm.tactic "share_out" {
  doc = "Hand the free slots to the nodes that are below their desired size, as far as they would use them.",
  plan = function(plan, cluster)
    local function most(node) return tasks_at(node, settings.share_down_to) or math.huge end
    plan:grow(cluster.slot_holders, cluster.free_slots - cluster.reserved_slots, most)
  end,
}

qm.strategy "share_slots" {
  doc = "Share the slots that a stop or an administrator has freed; displaced pipelines come first.",
  on = { "stopped", "resource_changed", "settled" }, tactics = { "start_displaced", "share_out" },
  when = function(_, event) return not event.action or event.action.tactic == "start_displaced", "it freed no slots" end,
}

qm.strategy "keep_budget" {
  doc = "Follow a budget that an administrator or a lost worker has cut, and bring back what that displaced.",
  on = { "resource_changed", "tick" }, tactics = { "cut_back", "start_displaced" },
  when = function(cluster) return cluster.steady and (cluster.free_slots < 0 or #cluster.displaced > 0), "nothing is due" end,
}
