-- How busy a node is, how many tasks it needs, and what limits it: its bounds, a hot key, the processors, or a node further on.
local qm = require "qm"

local settings = qm.settings {
  scale_out_to = { default = 0.8, min = 0.1, max = 1, doc = "Load to add tasks for. Lower leaves more room." },
  drain_within = { default = 15, min = 1, doc = "Seconds in which a backlog should be gone." },
  late_for = { default = 10, min = 0, doc = "Seconds for which a latency objective is missed before its cause is late." },
  late_factor = { default = 0.8, min = 0.1, max = 1, doc = "Multiplies overload_above and scale_out_to for a late node." },
  anticipate_from = { default = 5, min = 0, doc = "Seconds of start-up from which a node is sized by forecast." },
  wait_for_worker = { default = 60, min = 0, doc = "Seconds for which a node waits for a new worker before results are given up." },
  hot_key_skew = { default = 2, min = 1, doc = "Skew from which more tasks are taken to be useless." },
  blocked_above = { default = 0.2, min = 0, max = 1, doc = "Time blocked from which a later node is the limit." },
  busy_cpu = { default = 0.9, min = 0, max = 1, doc = "Processor use from which added tasks must prove their worth." },
}

local sizing = { settings = settings }

---Its load, and whether it is saturated: then clearing the backlog counts too. That takes a second of waiting work for
---each task if the busiest hardly rests, and three if it rests a little, as for checkpoints or for a turn of its keys.
---@type fun(node: qm.Node): number, boolean
function sizing.pressure(node)
  local load, busy = node.load, node.capacity
  if busy < 0.7 or node.work_waiting <= node.parallelism * (busy > 0.9 and 1 or 3) then return load, false end
  return math.max(load, busy) + node.work_waiting / node.parallelism / settings.drain_within, true
end

---The objective on latency that its pipeline has missed for a while, if it is the busiest node or too slow for one record.
---@type fun(node: qm.Node): qm.Violation?
function sizing.late(node)
  local pipeline = node.pipeline
  return qm.find(pipeline.violations, function(missed)
    local lasting = missed.observable:find "^latency" and missed.deviation > 0 and qm.now() - missed.since >= settings.late_for
    return lasting and not pipeline.flat_out and (node.capacity >= pipeline.capacity or node.service_time > pipeline.latency_bound)
  end)
end

---The tasks that carry its demand with room to spare, and clear the backlog in time. A record keeps one task busy at most.
---@type fun(node: qm.Node): integer
function sizing.tasks_wanted(node)
  local demand, late, waiting = node.load * node.parallelism, sizing.late(node), node.work_waiting
  local load = settings.scale_out_to * (late and settings.late_factor or 1)
  local draining = waiting > 0 and math.min(node.backlog, waiting / settings.drain_within) or 0
  local tasks = qm.round_up(math.max(demand / load, demand * (node:get "skew" or 1) + draining))
  return late and node.capacity > load and math.max(tasks, node.parallelism + 1) or tasks
end

---Whether more tasks would be of use, if slots could be had. Those last added must have given half of what they should.
---@type fun(node: qm.Node): boolean, string?
function sizing.would_gain(node)
  local tasks, skew, before = node.parallelism, node:get "skew" or 1, node.notes.growth
  if tasks >= node.max_parallelism then return false, ("it is at its maximum parallelism of %d"):format(tasks) end
  if tasks > 1 and skew >= math.min(settings.hot_key_skew, 0.95 * tasks) then
    return false, ("a hot key gives one task %.1f times its share (skew), and a key cannot be split"):format(skew)
  end
  local holdup = node:holdup(settings.blocked_above)
  if holdup and holdup.parallelism >= holdup.max_parallelism then return false, "it is held up by " .. holdup.name end
  local cpu = qm.cluster:get "cpu" or 0
  if cpu < settings.busy_cpu or not before or before.algorithm ~= node.algorithm or before.tasks >= tasks then return true end
  local slowdown = node.service_time / (before.service_time or math.huge)
  return slowdown <= 1.2 or tasks / slowdown >= (before.tasks + tasks) / 2,
    ("the processors are %.0f%% busy, and the tasks last added brought little"):format(cpu * 100)
end

---The tasks that it would have if it took all that it can get and use.
---@type fun(node: qm.Node): number
function sizing.full_size(node)
  return not node:pinned "parallelism" and sizing.would_gain(node) and node.reachable_parallelism or node.parallelism
end

---Whether it is so far behind that results may be given up for it.
---@type fun(node: qm.Node): boolean, string
function sizing.falls_behind(node)
  if node.pipeline.flat_out then return false, "the pipeline reads flat out, so it has no rate to keep up with" end
  local awaited = (qm.cluster.provisioning or math.huge) < settings.wait_for_worker and node.kind == "family"
  if awaited and not sizing.late(node) and sizing.would_gain(node) then return false, "a worker is on its way" end
  local spare, load, saturated = node.parallelism * (1 / (node:get "skew" or 1) - node.load), sizing.pressure(node)
  local seconds = load < 1 and not saturated and 0 or spare > 0 and node.work_waiting / spare or math.huge
  return seconds > 2 * settings.drain_within, ("it keeps up, and any backlog is gone in %.0f s"):format(seconds)
end

---Whether nothing waits but the last half second of input. An unknown backlog ends the call.
---@type fun(node: qm.Node): boolean, string
function sizing.caught_up(node)
  if node.pipeline.flat_out then return false, "the pipeline reads flat out, so it is never caught up" end
  return node.backlog <= node.input_rate / 2, ("%.0f records still wait"):format(node.backlog)
end

---Whether ahead.lua sizes it.
---@type fun(node: qm.Node): boolean
function sizing.anticipates(node)
  return (node:get "startup" or -1) >= settings.anticipate_from and node.pipeline.latency_bound < math.huge and not node.pipeline.flat_out
end

---@type fun(node: qm.Node): string
function sizing.complaint(node) return node.summary .. (sizing.late(node) and "; it breaks the " .. tostring(sizing.late(node)) or "") end

return sizing
