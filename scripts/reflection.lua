-- While the load climbs, a switch that takes time starts early, at the threshold that `qmctl reflect` has
-- learned for it. The load is taken with all the tasks that can be had, as those come first.
local qm = require "qm"
local remedies = require "lib.remedies"
local sizing = require "lib.sizing"

local settings = qm.settings {
  early_share = { default = 0.5, min = 0, max = 1, doc = "Share of a learned lead that is used. More risks needless switches." },
}

qm.tactic "switch_early" {
  doc = "Start a switch in time for its warm-up.",
  plan = function(plan, node)
    local tasks, cost = sizing.full_size(node), remedies.cost(node, node:member()) or node.service_time -- the profile's is steadier
    local load, growth = node.input_rate * cost / tasks, node.climb * cost / tasks
    local best = node:best(function(algorithm)
      local threshold, faster = algorithm:threshold(growth), (remedies.cost(node, algorithm) or 0) < cost
      return threshold and faster and algorithm.name ~= node.algorithm and 1 - load <= settings.early_share * (1 - threshold)
    end)
    if not best then return ("its load of %.2f is below every threshold"):format(load) end
    plan:switch(node, remedies.leave_for(node, best))
    return ("its load of %.2f climbs by %.3f a second, and %s needs time to take over"):format(load, growth, best.name)
  end,
  after = function(node) return node.load < 1, ("its load is %.2f"):format(node.load) end,
}

qm.strategy "reflect" {
  doc = "Switch at a learned threshold, before the algorithm in use saturates.",
  on = "tick", each = "node", kinds = { "family" }, cooldown = "3s", tactics = { "switch_early" },
  when = function(node)
    if not node.climb then return false, "no threshold has been learned for it; see qmctl reflect" end
    return not node.pipeline.flat_out and node.climb > 0, "its input does not climb"
  end,
}
