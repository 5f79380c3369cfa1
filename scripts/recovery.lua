-- The tasks that overload took are given back after a lasting calm, and never on what is not measured.
local qm = require "qm"
local sizing = require "lib.sizing"

local settings = qm.settings {
  calm_below = { default = 0.5, min = 0, max = 1, doc = "Load below which a node may give up tasks." },
  recover_to = { default = 0.7, min = 0.1, max = 1, doc = "Highest load that a scale-in may lead to." },
  shrink_spacing = { default = 10, min = 0, doc = "Time from a rescale to a scale-in, in multiples of the pause that it caused." },
}

qm.tactic "scale_in" {
  doc = "Give up the tasks that demand does not need; in a job that restarts for it, at every calm vertex at once.",
  plan = function(plan, node)
    for _, each in ipairs(node.kind == "vertex" and node.pipeline.nodes or { node }) do
      local calm = each:get "capacity" and each:get "load" and each:get "backlog" and each.busy < settings.calm_below
      if each == node or calm and sizing.caught_up(each) and not each:pinned "parallelism" then
        plan:resize(each, math.min(each.parallelism, qm.round_up(each.busy * each.parallelism / settings.recover_to)))
      end
    end
    return ("%.0f records/s keep only %.1f of its %d tasks busy"):format(node.input_rate, node.busy * node.parallelism, node.parallelism)
  end,
}

qm.strategy "release_tasks" {
  doc = "Shrink a node that has been calm for a while.",
  on = "tick", each = "node", kinds = { "family", "window", "vertex" }, sustained = "10s", cooldown = "10s", tactics = { "scale_in" },
  when = function(node)
    if node.parallelism <= node.min_parallelism then return false, "it has no task to spare" end
    if sizing.anticipates(node) then return false, "it is sized by its forecast" end
    local busy, limit = node.busy, settings.calm_below
    if busy >= limit then return false, ("its load of %.2f is not below %.2f"):format(busy, limit) end
    if node.pipeline.sheds then return false, "its pipeline sheds records, and those come back first" end
    if node.rest >= settings.shrink_spacing then return sizing.caught_up(node) end
    return false, ("since the last rescale, only %.1f times its pause has passed"):format(node.rest)
  end,
}
