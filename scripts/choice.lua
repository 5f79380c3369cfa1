-- A family starts with the algorithm that the model names, or else with the best that it may use: by profile and
-- weights, and without those by the family's order. It leaves one whose `valid_when` fails; switching.lua has the way back.
local qm = require "qm"
local remedies = require "lib.remedies"

qm.tactic "start_with_preferred" {
  doc = "Choose the most preferred algorithm that is valid and allowed.",
  plan = function(plan, node)
    local best = node:best()
    if not best then return "none of its algorithms is valid and allowed" end
    plan:switch(node, best.name)
    return ("%s is the most preferred algorithm that is valid and allowed, with a score of %.2f"):format(best.name, best.score)
  end,
}

qm.strategy "first_algorithms" {
  doc = "Give each family of a starting pipeline its algorithm.",
  on = "created", each = "node", kinds = { "family" }, tactics = { "start_with_preferred" },
  when = function(node) return not node.start_with, node.start_with and "the model says to start with " .. node.start_with end,
}

qm.tactic "switch_to_valid" {
  doc = "Switch to the most preferred algorithm that is valid and allowed.",
  plan = function(plan, node, event)
    local best = node:best()
    if not best then return "none of its other algorithms is valid and allowed" end
    plan:switch(node, remedies.leave_for(node, best))
    return ("it breaks the %s; %s is the most preferred algorithm that is valid"):format(tostring(event.violation), best.name)
  end,
}

qm.strategy "keep_algorithms_valid" {
  doc = "Leave an algorithm that is no longer valid.",
  on = "violation", each = "node", kinds = { "family" }, cooldown = "3s", tactics = { "switch_to_valid" },
  when = function(node, event)
    if event.violation.kind ~= "valid_when" then return false, "the rule that is broken is no valid_when" end
    return not node:member().valid, node.algorithm .. " is not known to be invalid now"
  end,
}
