-- A pipeline starts if its minimum fits into the slots that are free, or that the running pipelines can spare.
local qm = require "qm"

qm.tactic "fit_newcomer" {
  doc = "Shrink the pipeline into the free slots, or let it grow into them if it says scaling: free.",
  when = function(pipeline) return pipeline.fixed_slots <= pipeline.room, "its minimum is more than is free" end,
  plan = function(plan, pipeline)
    plan:shrink(pipeline.nodes, pipeline.slots - pipeline.room)
    if pipeline.scaling == "free" then plan:grow(pipeline.nodes, pipeline.room - pipeline.slots) end
    return pipeline.slot_summary
  end,
}

qm.tactic "shrink_others" {
  doc = "Start the pipeline at its minimum, and free what that lacks, from the lowest priority up.",
  plan = function(plan, pipeline)
    local lacking = pipeline.fixed_slots - pipeline.room
    if pipeline.slots > 0 and lacking > 0 and lacking <= qm.cluster.spare_slots then
      plan:shrink(qm.cluster.slot_holders, lacking)
      plan:shrink(pipeline.nodes, math.huge)
    end
    return pipeline.slot_summary
  end,
}

qm.tactic "reject_pipeline" {
  doc = "Turn the start down, with the numbers.",
  when = function(pipeline) return pipeline.fixed_slots > math.max(0, pipeline.room), "it fits" end,
  plan = function(plan, pipeline) plan:reject(pipeline.slot_summary) end,
}

qm.strategy "admit_pipeline" {
  doc = "Find the slots for a pipeline that asks to start.",
  on = "checking", each = "pipeline", tactics = { "fit_newcomer", "shrink_others", "reject_pipeline" },
}
