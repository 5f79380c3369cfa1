-- Every node keeps one number of tasks, whatever the load.
local qm = require "qm"

local settings = qm.settings {
  tasks = { default = 0, min = 0, doc = "Tasks for each node, within its bounds; 0 leaves it at its desired number." },
}

---@param node qm.Node
---@return integer
local function size(node)
  if settings.tasks == 0 then return node.desired_parallelism end
  return math.max(node.min_parallelism, math.min(math.ceil(settings.tasks), node.max_parallelism))
end

qm.tactic "set_size" {
  doc = "Give the node the tasks that are set.",
  plan = function(plan, node) plan:scale(node, size(node)) end,
}

qm.strategy "static" {
  doc = "Keep each node at a fixed size.",
  on = "tick", each = "node", kinds = { "family", "window", "vertex" },
  when = function(node) return node.parallelism ~= size(node), "it has the tasks that are set" end,
  tactics = { "set_size" },
}
