-- Replays give way to live records. They are paused while any pipeline is overloaded, which is sooner
-- than records are shed, and go on one at a time once all have caught up. Nothing of a replay is lost.
local qm = require "qm"
local sizing = require "lib.sizing"

local settings = qm.settings {
  pause_replays_above = { default = 0.9, min = 0.1, doc = "Load of any live node above which replays are paused." },
  resume_replays_below = { default = 0.85, min = 0, doc = "Load that every live node must be below for a replay to go on." },
}

---The first replay that the policy has paused; one that an operator or application has paused stays so.
---@type fun(): qm.Replay?
local function first_paused() return qm.find(qm.cluster.replays, function(replay) return replay.paused and not replay.pinned end) end

---@type fun(): qm.Node?
local function overloaded()
  return qm.find(qm.cluster.live_nodes, function(node) return (node:get "load" or 0) > settings.pause_replays_above end)
end

qm.tactic "pause_replays" {
  doc = "Pause every replay.",
  plan = function(plan, cluster)
    for _, replay in ipairs(cluster.replays) do
      if not replay.paused then plan:replay(replay.node, replay.ticket, "pause") end
    end
    return ("%s is overloaded: %s"):format(overloaded().id, overloaded().summary)
  end,
}

qm.tactic "resume_replay" {
  doc = "Every live pipeline has caught up, so one paused replay goes on.",
  plan = function(plan) plan:replay(first_paused().node, first_paused().ticket, "resume") end,
}

qm.strategy "put_live_first" {
  doc = "Pause replays while live records cannot be kept up with.",
  on = "tick", sustained = "1s", tactics = { "pause_replays" },
  when = function(cluster) return #cluster.replays > 0 and overloaded(), "no replay runs, or no live node is overloaded" end,
}

qm.strategy "restore_replays" {
  doc = "Resume paused replays once the overload is over.",
  on = "tick", sustained = "10s", tactics = { "resume_replay" },
  when = function(cluster)
    if not first_paused() then return false, "no replay waits for the policy" end
    local busy = qm.find(cluster.live_nodes, function(node)
      local behind = node:get "backlog" and node:get "input_rate" and not sizing.caught_up(node)
      return behind or node.shedder or (node:get "load" or 0) >= settings.resume_replays_below
    end)
    return not busy, busy and busy.id .. " is still busy, behind or shedding"
  end,
}
