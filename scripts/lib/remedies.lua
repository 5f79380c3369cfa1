-- Whether a remedy for overload helped, which ones are not to be tried again yet, and what is known of the algorithms left.
local qm = require "qm"
local sizing = require "lib.sizing"

local settings = qm.settings {
  least_gain = { default = 0.1, min = 0, doc = "Share by which a remedy must raise the throughput of a node that stays behind." },
  retry_after = { default = 60, min = 0, doc = "Seconds until a remedy that did not help is tried again; doubles up to an hour." },
  return_must_last = { default = 60, min = 0, doc = "Seconds within which an undone return makes the next one wait." },
}

local remedies = {}

---Compares the records handled in a second with those before an action. A gain in the records given counts too.
---@type fun(node: qm.Node, before: table): {was: number, is: number, behind: boolean, gained: boolean, lost: boolean}?
function remedies.compare(node, before)
  if not (before.capacity and before.output_rate and (before.service_time or 0) > 0 and node.service_time > 0) then return nil end
  local was = before.parallelism * before.capacity / (before.skew or 1) / before.service_time
  local is, step = node.parallelism * node.capacity / (node:get "skew" or 1) / node.service_time, 1 + settings.least_gain
  local gained = is > was * step or node.output_rate > before.output_rate * step
  return { was = was, is = is, behind = node.pipeline.flat_out or is < 0.95 * node.input_rate, gained = gained, lost = is * step < was }
end

---Why a remedy is not to be tried yet, if it is not. Unless it is `apart`, it also waits for "relief": a node further on is the limit.
---@type fun(node: qm.Node, remedy: string, apart?: boolean): string?
function remedies.resting(node, remedy, apart)
  if qm.now() < (node.notes.held_until or 0) then return "a remedy has been taken back, and that is being judged" end
  local rests = node.notes.rests or {}
  local name = qm.find(apart and { remedy } or { remedy, "relief" }, function(name) return rests[name] and rests[name].ends > qm.now() end)
  return name and ("%s did not help (%s); the next try waits %.0f s"):format(name, rests[name].why, rests[name].ends - qm.now())
end

---Lets a remedy rest: for `first` seconds, or twice as long as the last time. Without a `why`, its rests are forgotten.
---@type fun(node: qm.Node, remedy: string, why: string|false|nil, first: number)
function remedies.rest(node, remedy, why, first)
  local rests = node.notes.rests or {}
  local seconds = rests[remedy] and math.max(settings.retry_after, math.min(2 * rests[remedy].seconds, 3600)) or first
  rests[remedy], node.notes.rests = why and { ends = qm.now() + seconds, seconds = seconds, why = why } or nil, rests
end

---For a tactic's `after`. It helped if the node keeps up or got faster. `telling` says that a lack of gain is its fault.
---@type fun(node: qm.Node, event: qm.Event, remedy: string, telling: boolean): boolean?, string?
function remedies.judge(node, event, remedy, telling)
  if event.outcome.result ~= "applied" then return remedies.rest(node, remedy, event.outcome.reason or event.outcome.result, 0) end
  local change, rests, holdup = remedies.compare(node, event.action.before), node.notes.rests, node:holdup(sizing.settings.blocked_above)
  if not change then return nil, "its throughput is unknown" end
  local why = ("throughput went from %.0f to %.0f records/s"):format(change.was, change.is)
  if change.gained or not change.behind then
    if rests then rests[remedy], rests.relief = nil, nil end
    return true, change.behind and why or why .. ", and it keeps up"
  end
  if not telling then return nil, why .. ", but the change was too small to tell, or another has followed" end
  if holdup then remedy, why = "relief", ("%s, as it is held up by %s"):format(why, holdup.name) end
  remedies.rest(node, remedy, why, settings.retry_after)
  return false, why
end

---The `after` of the tactics that add tasks.
---@type fun(node: qm.Node, event: qm.Event): boolean?, string?
function remedies.judge_tasks(node, event)
  local before = event.action.before
  node.notes.growth = { algorithm = node.algorithm, tasks = before.parallelism, service_time = before.service_time }
  return remedies.judge(node, event, "adding tasks", node.parallelism >= 1.2 * before.parallelism)
end

---Whether more tasks are worth a try, and can be had from the free slots or, if `by_taking`, from elsewhere.
---@type fun(node: qm.Node, by_taking?: boolean): boolean, string?
function remedies.can_add_tasks(node, by_taking)
  local resting, gains, why_not = remedies.resting(node, "adding tasks"), sizing.would_gain(node)
  if resting or not gains then return false, resting or why_not end
  return by_taking or node.parallelism < node.reachable_parallelism, "no slot is free"
end

---The seconds that a record would take, weighted by skew: from the profile, or else from when the algorithm was left.
---@type fun(node: qm.Node, algorithm: qm.Algorithm): number?
function remedies.cost(node, algorithm)
  local service = algorithm:predict "service_time"
  return service and service * (algorithm:predict "skew" or 1) or (node.notes["left " .. algorithm.name] or {}).cost
end

---Notes that the present algorithm did not do. Each return that does not last doubles the pause before the next.
---@type fun(node: qm.Node, algorithm: qm.Algorithm): string
function remedies.leave_for(node, algorithm)
  local last, now, must_last = node.notes["left " .. node.algorithm], qm.now(), settings.return_must_last
  local pause = last and now < last.ends + must_last and math.max(must_last, 2 * last.pause) or 0
  local invalid = not node:member().valid
  node.notes["left " .. node.algorithm] = { cost = node:get "service_time", invalid = invalid, pause = pause, ends = now + pause }
  node.notes.chosen = algorithm.name
  return algorithm.name
end

return remedies
