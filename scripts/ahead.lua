-- Where tasks are so slow to start that reacting would come too late, a node follows its forecast. It runs as
-- close to its demand as its objective allows, and holds more in reserve the more it has been late.
-- Any other node gets tasks ahead of time only on a volume alarm; recovery.lua leaves those while it stands.
local qm = require "qm"
local remedies = require "lib.remedies"
local sizing = require "lib.sizing"

local settings = qm.settings {
  late_allowance = { default = 0.014, min = 0, max = 1, doc = "Share of the time for which a pipeline may be late." },
  reserve_errors = { default = 1.1, min = 0, doc = "Forecast errors held in reserve while lateness is at its allowance." },
  reserve_doubles = { default = 90, min = 1, doc = "Seconds of lateness beyond the allowance that double the reserve." },
  queue_share = { default = 0.35, min = 0, max = 1, doc = "Share of the objective for which records are left to queue." },
  least_shrink = { default = 0.07, min = 0, max = 1, doc = "Share of its tasks that a node must save, beyond a pause's cost." },
  alarm_above = { default = 0.9, min = 0.1, doc = "Load, at the volume of an alarm, above which a node gets tasks for it." },
}

---The tasks that it should have, and why. It reckons in records a second: `able` is what its present tasks can take.
---@type fun(node: qm.Node): number, string?
local function size(node)
  local startup, pause, pipeline, tasks = node.startup, node:get "enactment_pause" or 0, node.pipeline, node.parallelism
  local cost = (node:get "service_time" or node.notes.cost or node.service_time) * (node:get "skew" or 1)
  local bound, able = pipeline.latency_bound, tasks / cost
  local catch_up = 0.3 * startup + 2 * pause -- the time that new tasks get to clear the queue
  local soon = node:forecast(startup / 2) -- the mean rate while they start
  local later, miss = node:forecast(1.5 * startup) -- and from then until a next order could work
  local unspent = settings.late_allowance * pipeline.watched_time - pipeline.late_time
  local reserve = miss * settings.reserve_errors * 2 ^ math.max(-4, math.min(-unspent / settings.reserve_doubles, 7))
  local wait = (math.max(0, node.backlog + startup * (soon - able)) + catch_up * (later - able)) / able
  if wait > math.max(bound - pause, pause) then
    local queue = math.max(0, node.backlog + startup * (soon + reserve - able)) + later * (pause - settings.queue_share * bound)
    return math.max(tasks, math.ceil(cost * (later + reserve + queue / catch_up))),
      ("%.0f records/s are forecast, and would wait %.1f s; the reserve is %.0f"):format(later, wait, reserve)
  end
  local needed = math.ceil(cost * (math.max(soon, later) + reserve))
  local worthwhile = needed < tasks * (1 - settings.least_shrink - pause / (pause + startup))
  local affordable = pause < bound or unspent > 4 * pause or needed < tasks / 3 -- a longer pause is itself late
  if not (worthwhile and affordable) or node.backlog > settings.queue_share * bound * node.input_rate then return tasks end
  return needed, ("at most %.0f records/s are forecast; the reserve is %.0f"):format(math.max(soon, later), reserve)
end

---@type fun(plan: qm.Plan, node: qm.Node): string?
local function resize(plan, node)
  local tasks, why = size(node)
  plan:resize(node, tasks)
  node.notes.cost = node:get "service_time" or node.notes.cost
  return why
end

qm.tactic "grow_ahead" {
  doc = "Order the tasks that carry the forecast and its reserve, and work off the queue.",
  when = function(node)
    if size(node) <= node.parallelism then return false, "it needs no more" end
    return remedies.can_add_tasks(node)
  end,
  plan = resize, settle = "2s", after = remedies.judge_tasks,
}

qm.tactic "shrink_ahead" {
  doc = "Give up the tasks that will not be needed before they could be back.",
  when = function(node) return size(node) < node.parallelism and not node.pipeline.sheds, "it has none to spare" end,
  plan = resize,
}

qm.strategy "act_ahead" {
  doc = "Size a node whose tasks are slow to start by its forecast.",
  on = "tick", each = "node", kinds = { "family", "window" }, tactics = { "grow_ahead", "shrink_ahead" },
  when = function(node)
    if not sizing.anticipates(node) then return false, "it has no objective on latency, or its tasks start quickly" end
    return math.max(node.min_parallelism, (size(node))) ~= node.parallelism, "its size suits the forecast"
  end,
}

qm.tactic "scale_for_alarm" {
  doc = "Add the tasks that the forecast volume needs.",
  when = function(node) return remedies.can_add_tasks(node) end,
  plan = function(plan, node, event)
    local needed = qm.round_up(node.alarm_load * node.parallelism / sizing.settings.scale_out_to)
    plan:resize(node, math.max(node.parallelism, needed))
    return ("%s; at a load of %.2f, that needs %d tasks"):format(tostring(event.alarm), node.alarm_load, needed)
  end,
}

qm.strategy "meet_alarms" {
  doc = "Prepare the nodes behind a source for the volume that is forecast.",
  on = "volume_alarm", each = "node", kinds = { "family", "window" }, tactics = { "scale_for_alarm" },
  when = function(node)
    if sizing.anticipates(node) then return false, "it is sized by its forecast" end
    return node.alarm_load > settings.alarm_above, ("its load would only be %.2f"):format(node.alarm_load)
  end,
}
