-- An algorithm or an application gets the change that it asks for, unless that is not its to ask or
-- would leave a node overloaded. The host checks ranges, bounds and pins, as for any plan.
local qm = require "qm"
local remedies = require "lib.remedies"
local sizing = require "lib.sizing"

local settings = qm.settings {
  refuse_requests_above = { default = 0.9, min = 0, doc = "Load above which only requests that relieve the node are granted." },
}

---Why the node may not have this, or cannot afford it. A parameter's cost is not known, so there the present load decides.
---@type fun(node: qm.Node, request: qm.Command): string?
local function objection(node, request)
  if not request.node or request.node.id ~= node.id then return node.id .. " may ask for changes to itself only" end
  local aspect = ({ scale = "parallelism", switch = "algorithm", set = request.name })[request.op]
  if aspect and node:pinned(aspect) then return "an operator has pinned its " .. aspect end
  local algorithm = request.op == "switch" and node:member(request.name) or nil
  if algorithm and algorithm.objection then return algorithm.objection end
  if not node:get "load" or algorithm and algorithm.place > node:member().place then return nil end
  local cost = algorithm and remedies.cost(node, algorithm)
  local load = (cost and node.input_rate * cost or node.load * node.parallelism) / (request.tasks or node.parallelism)
  if load <= settings.refuse_requests_above or load < node.load then return nil end
  return ("its load would be %.2f, which is above %.2f"):format(load, settings.refuse_requests_above)
end

---Why the nodes behind a source could not carry more keys for the next hour. A key without history counts as an average one.
---@type fun(source: qm.Node, request: qm.Command): string?
local function too_wide(source, request)
  local added = source:widening(request, 3600)
  if not added then return nil end
  local rate = added.rate + added.error + #added.unknown * added.average
  for _, node in ipairs(source.further) do
    local tasks = sizing.full_size(node)
    local load = node:load_with(source, rate) * node.parallelism / tasks
    if rate > 0 and load > settings.refuse_requests_above then
      return ("%s would add %.0f records/s: a load of %.2f for %s with %d tasks"):format(tostring(added), rate, load, node.name, tasks)
    end
  end
end

qm.tactic "grant_or_refuse" {
  doc = "Make the change that is asked for, or say why not.",
  plan = function(plan, node, event)
    local against = objection(node, event.request) or too_wide(node, event.request)
    if against then return plan:reject(against) end
    plan:add(event.request)
    return "it is asked for, and nothing speaks against it"
  end,
}

qm.strategy "answer_requests" {
  doc = "Answer an algorithm or an application that asks for a change.",
  on = "request", each = "node", tactics = { "grant_or_refuse" },
}
