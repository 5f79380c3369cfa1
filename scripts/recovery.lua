-- The tasks that overload took are given back after a lasting calm, and never on what is not measured.
local qm = require "qm"
local sizing = require "lib.sizing"

local settings = qm.settings {
  calm_below = { default = 0.5, min = 0, max = 1, doc = "Load below which a node may give up tasks." },
  recover_to = { default = 0.7, min = 0.1, max = 1, doc = "Highest load that a scale-in may lead to." },
}

qm.tactic "scale_in" {
  doc = "Give up the tasks that demand does not need.",
  plan = function(plan, node)
    local tasks, busy = node.parallelism, math.max(node.load, node.capacity, node.alarm_load) * node.parallelism
    plan:resize(node, math.min(tasks, qm.round_up(busy / settings.recover_to)))
    return ("%.0f records/s keep only %.1f of its %d tasks busy"):format(node.input_rate, busy, tasks)
  end,
}

qm.strategy "release_tasks" {
  doc = "Shrink a node that has been calm for a while.",
  on = "tick", each = "node", kinds = { "family", "window" }, sustained = "10s", cooldown = "10s", tactics = { "scale_in" },
  when = function(node)
    if node.parallelism <= node.min_parallelism then return false, "it has no task to spare" end
    if sizing.anticipates(node) then return false, "it is sized by its forecast" end
    local busy, limit = math.max(node.load, node.capacity, node.alarm_load), settings.calm_below
    if busy >= limit then return false, ("its load of %.2f is not below %.2f"):format(busy, limit) end
    if node.pipeline.sheds then return false, "its pipeline sheds records, and those come back first" end
    return sizing.caught_up(node)
  end,
}
