package module

import (
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/engine/observe"
)

var summaryField = member{
	name: "summary", typ: "string", doc: "Its load and the figures behind it, in words for a reason. Unknown where `load` is.",
	get: func(r *Runtime, l *lua.LState, self any) lua.LValue {
		n := self.(*node)
		text := fmt.Sprintf("load is %.2f at parallelism %d", float64(r.require(l, n, observe.Load).(lua.LNumber)), n.Parallelism)
		rate, hasRate := r.read(n, observe.InputRate).(lua.LNumber)
		if service, known := r.read(n, observe.ServiceTime).(lua.LNumber); known && hasRate {
			each := fmt.Sprintf("%.1f s", float64(service))
			if service < 1 {
				each = fmt.Sprintf("%.3g ms", float64(service)*1000)
			}
			text += fmt.Sprintf(" (%.0f records/s at %s each)", float64(rate), each)
		}
		if waiting, _ := r.read(n, observe.Backlog).(lua.LNumber); waiting >= 1 && !n.pipeline.FlatOut {
			text += fmt.Sprintf(", with %.0f records waiting", float64(waiting))
		}
		return lua.LString(text)
	},
}

var slotSummaryField = member{
	name: "slot_summary", typ: "string", doc: "The slots that it needs and asks for, and those that can be had, in words for a reason.",
	get: func(r *Runtime, l *lua.LState, self any) lua.LValue {
		p, s := self.(*pipeline), r.scene
		return lua.LString(fmt.Sprintf("it needs %s and asks for %s; %d of %s are free after a reserve of %d, and running pipelines can spare %d",
			observe.SpellSlots(s.fixedSlots(p.Pipeline)), r.require(l, p, observe.Slots), s.room(p.Pipeline), r.require(l, cluster{r}, observe.Slots), s.ReservedSlots(), s.spareSlots()))
	},
}

var busyField = member{
	name: "busy", typ: "number", doc: "The highest of `load`, `capacity` and `alarm_load`. Unknown where one of the first two is.",
	get: func(r *Runtime, l *lua.LState, self any) lua.LValue {
		n := self.(*node)
		load, capacity := r.require(l, n, observe.Load).(lua.LNumber), r.require(l, n, observe.Capacity).(lua.LNumber)
		return max(load, capacity, lua.LNumber(r.scene.alarmLoads[n.id]))
	},
}

var restField = member{
	name: "rest", typ: "number",
	doc: "The pipeline's `since_rescale` ÷ its own `enactment_pause`: how long ago the last rescale is, by what one costs. `math.huge` if either is unknown.",
	get: func(r *Runtime, _ *lua.LState, self any) lua.LValue {
		n := self.(*node)
		if since, known := r.read(n.pipeline, observe.SinceRescale).(lua.LNumber); known {
			if pause, _ := r.read(n, observe.EnactmentPause).(lua.LNumber); pause > 0 {
				return since / pause
			}
		}
		return lua.LNumber(math.Inf(1))
	},
}

var workWaitingField = member{
	name: "work_waiting", typ: "number",
	doc: "`backlog` × `service_time`: the seconds of one task's work that wait. 0 if no backlog is known, or the pipeline reads flat out.",
	get: func(r *Runtime, l *lua.LState, self any) lua.LValue {
		n := self.(*node)
		if waiting, _ := r.read(n, observe.Backlog).(lua.LNumber); waiting > 0 && !n.pipeline.FlatOut {
			return waiting * r.require(l, n, observe.ServiceTime).(lua.LNumber)
		}
		return lua.LNumber(0)
	},
}
