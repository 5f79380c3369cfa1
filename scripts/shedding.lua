-- Where the model allows it, a pipeline sheds what no other remedy lets it take, and no more.
-- As soon as it has room, or can be given more tasks, it sheds less, and in the end nothing.
local qm = require "qm"
local sizing = require "lib.sizing"

local settings = qm.settings {
  most_shed = { default = 0.9, min = 0, max = 1, doc = "Largest share of a source's records that is shed." },
  shed_to = { default = 0.8, min = 0.1, max = 1, doc = "Load that shedding more, or less, aims at." },
  shed_less_below = { default = 0.7, min = 0, max = 1, doc = "Load below which a pipeline sheds less." },
}

---Has the sources among some nodes keep what brings a load to `shed_to`. A shedder that is not the policy's stays.
---@type fun(plan: qm.Plan, nodes: qm.Node[], load: number)
local function shed_for(plan, nodes, load)
  for _, node in ipairs(nodes) do
    if node.kind == "source" and (node.shedder or "fair") == "fair" and not node:pinned "shedding" then
      local percent = qm.round_up(100 * (1 - (1 - node.shedding) * settings.shed_to / math.max(load, 1e-3)))
      if percent > 0 then plan:shed(node, "fair", math.min(settings.most_shed, percent / 100)) else plan:shed(node, "off") end
    end
  end
end

---The load of the pipeline's busiest node, if each had all the tasks that it can get.
---@type fun(pipeline: qm.Pipeline): number
local function load_at_full_size(pipeline)
  return qm.highest(pipeline.nodes, function(node)
    return math.max(node:get "load" or 0, node:get "capacity" or 0) * node.parallelism / sizing.full_size(node)
  end)
end

qm.tactic "shed_load" {
  doc = "Shed, at the sources and fairly among keys, what the node cannot take.",
  needs = { "shed" },
  when = function(node)
    if not node.pipeline.allow_shedding then return false, "the pipeline does not say allow_shedding: true" end
    return sizing.falls_behind(node)
  end,
  plan = function(plan, node)
    shed_for(plan, node.sources, (sizing.pressure(node)))
    return sizing.complaint(node) .. "; no other remedy is left"
  end,
}

qm.tactic "shed_less" {
  doc = "Let through as many more records as there is room for.",
  plan = function(plan, pipeline)
    shed_for(plan, pipeline.nodes, math.min(settings.shed_to, load_at_full_size(pipeline)))
    return ("nothing waits, and with the tasks that it can have its load is %.2f"):format(load_at_full_size(pipeline))
  end,
}

qm.strategy "recover_completeness" {
  doc = "Shed less, or stop, once a pipeline has had room for a while.",
  on = "tick", each = "pipeline", sustained = "4s", cooldown = "5s", tactics = { "shed_less" },
  when = function(pipeline)
    if not pipeline.sheds then return false, "the policy sheds nothing here" end
    if pipeline.backlog > pipeline.input_rate / 2 then return false, ("%.0f records still wait"):format(pipeline.backlog) end
    local load, limit = math.min(pipeline.capacity, load_at_full_size(pipeline)), settings.shed_less_below
    return load < limit, ("its load of %.2f is not below %.2f"):format(load, limit)
  end,
}
