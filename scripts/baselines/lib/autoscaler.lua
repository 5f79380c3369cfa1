-- What the baselines have in common: every so often, a rule says how many tasks each node should have.
local qm = require "qm"

local autoscaler = {}

---A rule's advice for a node with its reason, or nil. It may change the notes, which are kept for the next time.
---@alias autoscaler.Rule fun(node: qm.Node, notes: table): integer?, string?

---Adds advice to a list, and returns the largest of the last seconds. Only what may yet be the largest is kept.
---@param list number[][]
---@param tasks integer
---@param seconds number
---@return integer
function autoscaler.largest(list, tasks, seconds)
  while #list > 0 and list[#list][2] <= tasks do table.remove(list) end
  list[#list + 1] = { qm.now(), tasks }
  while list[1][1] < qm.now() - seconds do table.remove(list, 1) end
  return list[1][2]
end

---The sizes that the rule asks for, as far as bounds and free slots allow, with its reasons.
---@param pipeline qm.Pipeline
---@param rule autoscaler.Rule
---@return {node: qm.Node, tasks: integer}[] resizes, string reason
local function consult(pipeline, rule)
  local resizes, reasons, free = {}, {}, math.max(0, qm.cluster.free_slots)
  for _, node in ipairs(pipeline.nodes) do
    if node.scalable then
      local key = "autoscaler " .. node.id
      local notes = qm.memory[key] or {}
      local tasks, reason = rule(node, notes)
      if next(notes) then qm.memory[key] = notes end
      local most = node.kind == "vertex" and node.reachable_parallelism or node.max_parallelism
      tasks = math.max(node.min_parallelism, math.min(tasks or node.parallelism, most))
      if node.kind == "family" then
        tasks = math.min(tasks, node.parallelism + free)
        free = free - (tasks - node.parallelism)
      end
      if tasks ~= node.parallelism then resizes[#resizes + 1] = { node = node, tasks = tasks } end
      reasons[#reasons + 1] = node.name .. ": " .. (reason or "it is not measured")
    end
  end
  return resizes, table.concat(reasons, "; ")
end

---Without this, every plan would count as having helped, only because the rule's turn is over.
---@return nil, string
local function unjudged() return nil, "the rule does not look back" end

---Declares the strategy that asks a rule once in each period.
---@param name string
---@param declared {doc: string, period: number, cooldown: string?, rule: autoscaler.Rule}
function autoscaler.declare(name, declared)
  qm.tactic "resize" {
    doc = "Give all nodes of the pipeline the tasks that the rule advises.",
    ---@param pipeline qm.Pipeline
    plan = function(plan, pipeline)
      local resizes, reason = consult(pipeline, declared.rule)
      for _, resize in ipairs(resizes) do plan:scale(resize.node, resize.tasks) end
      return reason
    end,
    after = unjudged,
  }

  qm.tactic "take_notes" {
    doc = "Keep the rule's windows filled while its advice cannot be followed.",
    ---@param pipeline qm.Pipeline
    plan = function(_, pipeline) return (select(2, consult(pipeline, declared.rule))) end,
  }

  qm.strategy(name) {
    doc = declared.doc,
    on = "tick", each = "pipeline", cooldown = declared.cooldown,
    when = function() return qm.now() % declared.period < qm.cluster.interval, "its next turn has not come" end,
    tactics = { "resize", "take_notes" },
  }
end

return autoscaler
