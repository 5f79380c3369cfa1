-- A node that falls behind, and that tasks cannot help, goes to a faster algorithm; overload.lua says when.
-- After a lasting calm it goes to the one that ranks highest, if that is known to suit.
local qm = require "qm"
local remedies = require "lib.remedies"
local sizing = require "lib.sizing"

local settings = qm.settings {
  return_to = { default = 0.7, min = 0.1, max = 1, doc = "Highest load that a return may lead to." },
  return_margin = { default = 0.1, min = 0, doc = "Share of its bound by which a valid_when must hold for a return." },
  better_by = { default = 0.02, min = 0, doc = "Lead in score for which a calm node changes its algorithm." },
}

---Why not to go to a preferred algorithm now, or else the tasks that it needs.
---@type fun(node: qm.Node, algorithm: qm.Algorithm): string?, integer?
local function doubt(node, algorithm)
  local left, margin, cost = node.notes["left " .. algorithm.name], algorithm.margin, remedies.cost(node, algorithm)
  local driven_out = left and not left.invalid and node.notes.chosen == node.algorithm
  local better = cost and not (left and left.invalid) and algorithm.score > node:member().score + settings.better_by
  if not (margin or driven_out or better) then return "is not known to suit" end
  if margin and margin < settings.return_margin then return ("is valid by only %.0f%%"):format(100 * margin) end
  if left and left.ends > qm.now() then return "did not last when it was last returned to, and pauses" end
  local tasks, most = qm.round_up(node.input_rate * (cost or 0) / settings.return_to), node.reachable_parallelism
  if tasks > most then return ("would need %d tasks, and it may have %d"):format(tasks, most) end
  if cost and cost > node.pipeline.latency_bound then return "takes longer for a record than the objective allows" end
  return nil, math.max(tasks, node.parallelism)
end

qm.tactic "switch_algorithm" {
  doc = "Switch to a faster algorithm when the tasks that can be had are not enough.",
  needs = { "switch" },
  when = function(node) if sizing.late(node) then return true else return sizing.falls_behind(node) end end,
  plan = function(plan, node)
    local function faster(algorithm)
      local cost, later = remedies.cost(node, algorithm), algorithm.place > node:member().place
      if algorithm.name == node.algorithm or remedies.resting(node, algorithm.name) then return false end
      return later or cost and cost < 0.9 * (node:get "service_time" or 0) or not (cost or algorithm.preferred)
    end
    local function enough(algorithm) return faster(algorithm) and (algorithm:predict "load" or 0) < 1 end
    local best = node:best(enough) or node:best(faster)
    if not best then return "it has no further algorithm that is allowed, valid and worth a try" end
    plan:switch(node, remedies.leave_for(node, best))
    return ("%s; %s cannot catch up, and scaling is no remedy"):format(sizing.complaint(node), node.algorithm)
  end,
  after = function(node, event) return remedies.judge(node, event, event.action.commands[1].name, #event.action.undo > 0) end,
}

qm.tactic "restore_algorithm" {
  doc = "Go to a preferred algorithm, with the tasks that it needs.",
  plan = function(plan, node)
    local best = assert(node:best(function(algorithm) return algorithm.preferred and not doubt(node, algorithm) end))
    plan:scale(node, select(2, doubt(node, best)))
    plan:switch(node, best.name)
    node.notes.chosen = best.name
    return ("at %.0f records/s, %s fits again"):format(node.input_rate, best.name)
  end,
}

qm.strategy "recover_quality" {
  doc = "Go to a preferred algorithm once it has fitted, with a margin, for a while.",
  on = "tick", each = "node", kinds = { "family" }, sustained = "8s", cooldown = "10s", tactics = { "restore_algorithm" },
  when = function(node)
    local why_not = "it prefers no other algorithm that is valid and allowed"
    local best = node:best(function(algorithm)
      local against = algorithm.preferred and doubt(node, algorithm)
      if against then why_not = algorithm.name .. " " .. against end
      return algorithm.preferred and not against
    end)
    if not best then return false, why_not end
    if node.pipeline.sheds then return false, "its pipeline sheds records, and those come back first" end
    return sizing.caught_up(node)
  end,
}
