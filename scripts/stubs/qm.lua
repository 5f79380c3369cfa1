---@meta qm
-- Generated from the bindings, for editors. Do not edit.

---@alias qm.EventKind
---| "tick" # The regular schedule.
---| "checking" # A pipeline asks to start.
---| "created" # A pipeline's families need their first algorithms.
---| "stopped" # A pipeline has given back its slots.
---| "request" # An algorithm or an application asks for a change.
---| "fault" # A node has failed.
---| "outcome" # A plan has ended.
---| "resource_changed" # A machine or device came or went, or has another number of slots or engines. It covers the started pipelines.
---| "violation" # An objective, constraint or `valid_when` is broken. It comes again on each tick while that lasts.
---| "cleared" # The rule is kept again, or no longer applies.
---| "settled" # A tactic's plan has had time to work, or has failed.
---| "volume_alarm" # A source or one of its keys is forecast to give far more than of late. It is about the source and each node that it feeds.

---@class (exact) qm.Setting
---@field default number # The value unless another is set.
---@field min? number # The lowest value allowed.
---@field max? number # The highest value allowed.
---@field doc? string # What it is for, as `qmctl` shows it.

---@class (exact) qm.Tactic
---@field doc? string # What it is for, as `qmctl` shows it.
---@field when? fun(subject: qm.Subject, event: qm.Event): any, string? # Whether it applies, and optionally why not. Absent, it holds.
---@field plan fun(plan: qm.Plan, subject: qm.Subject, event: qm.Event): string? # Writes the draft. A string that it returns is the reason.
---@field needs? string[] # Operations, such as `switch`. It is skipped, and shown so, in a pipeline whose target cannot carry them out.
---@field settle? string|number # How long its plan is given to work before it is judged; 5s by default.
---@field after? fun(subject: qm.Subject, event: qm.Event): boolean?, string? # Runs with the `settled` event, once the plan has settled or failed. It may return whether it helped, and why.

---@class (exact) qm.Strategy
---@field doc? string # What it is for, as `qmctl` shows it.
---@field on? qm.EventKind|qm.EventKind[] # The events that set it off. Absent, it is a sub-strategy, which runs where another lists it.
---@field each? "node"|"pipeline"|"cluster" # Its subject; `cluster` by default. A sub-strategy takes its caller's.
---@field kinds? ("source"|"filter"|"map"|"window"|"family"|"sink"|"vertex")[] # With `each = "node"`, the kinds of node that it is for; no hook is called for the others. Absent, it is for all.
---@field when? fun(subject: qm.Subject, event: qm.Event): any, string? # Whether it applies, and optionally why not. Absent, it holds.
---@field sustained? string|number # How long `when` must hold first, as in `"2s"`; a number is seconds.
---@field cooldown? string|number # How long it rests after acting on a subject.
---@field tactics string[] # Tactics and sub-strategies, in order of preference.
---@field rank? fun(draft: qm.Draft, subject: qm.Subject, event: qm.Event): number # Scores each valid draft; the highest wins. Absent, the first wins.

---@class (exact) qm.Test
---@field model string # The path of the model, from the file's folder.
---@field start? string # When the clock begins.
---@field ticks? boolean # False if the only ticks are those that steps send.
---@field pipelines? string[] # Those that run at first; by default all.
---@field machines? table<string, any> # The workers, which make it a cluster.
---@field provisioner? table<string, any> # How many workers it may start, and what they offer.
---@field memory? table<string, any> # What `qm.memory` holds at first.
---@field steps table<string, any>[] # What happens, and what must come of it.

---@class (exact) qm.WhatIf
---@field rate? number # Records offered per second by all sources; by default, as now.
---@field parallelism? table<string, number> # Numbers of tasks.
---@field algorithm? table<string, string> # Algorithms in use.
---@field service_time? table<string, number> # Seconds for a record.

---What `require "qm"` returns.
---@class qm
---@field cluster qm.Cluster # The cluster, whatever the subject is.
---@field memory table<string, any> # Plain data that outlasts calls, reloads and restarts.
---@field weights table<string, number> # How much each observable counts, from the model and `qmctl weights`; below 0, lower is better.
local qm = {}

---Declare numbers for tuning. The result is read-only, and has the values in force when a hook reads it.
---@param settings table<string, qm.Setting>
---@return table<string, number>
function qm.settings(settings) end

---Declare one way to act: `qm.tactic "name" { ... }`.
---@param name string
---@return fun(tactic: qm.Tactic)
function qm.tactic(name) end

---Declare when to act, and which tactics to try: `qm.strategy "name" { ... }`.
---@param name string
---@return fun(strategy: qm.Strategy)
function qm.strategy(name) end

---Declare a test, in a `*_test.lua` file: `qm.test "name" { ... }`.
---@param name string
---@return fun(test: qm.Test)
function qm.test(name) end

---The time of the snapshot, in seconds since 1970.
---@return number
function qm.now() end

---As `math.ceil`, but not for an error in the last digits.
---@param number number
---@return integer
function qm.round_up(number) end

---The first item of a list that is wanted, or nil.
---@param list any[]
---@param wanted fun(item: any): any
---@return any
function qm.find(list, wanted) end

---The highest measure of any item of a list, and at least 0.
---@param list any[]
---@param measure fun(item: any): number
---@return number
function qm.highest(list, measure) end

---Add a line to the record of the decision, as `print` does. While scripts load it does nothing.
---@param ... any
function qm.log(...) end

---One node of a pipeline.
---@class qm.Node
---@field name string # Its name in the pipeline.
---@field id string # `pipeline/node`; unique, so it suits keys of `qm.memory`.
---@field pipeline qm.Pipeline # The pipeline that it is part of.
---@field kind string # `source`, `filter`, `map`, `window`, `family` or `sink`; in a Flink job, `vertex`.
---@field scalable boolean # Whether its kind can have several tasks.
---@field family string? # Its family, if it is of that kind.
---@field algorithm string? # The name of the algorithm in use.
---@field algorithms qm.Algorithm[] # Its family's algorithms in order of preference; empty for other kinds.
---@field ranking qm.Algorithm[] # Its algorithms by `score`, the highest first; equal ones keep the family's order.
---@field climb number? # The growth of its `input_rate` per second, as far as that has lasted for 9 s: 0 after a step, or once it levels off. It is nil unless an algorithm has a `threshold`.
---@field start_with string? # The algorithm that the model names, if it names one.
---@field min_parallelism integer # The fewest tasks that the model allows; with `scaling: never`, those that it has.
---@field desired_parallelism integer # The tasks that it starts with if there is room.
---@field max_parallelism integer # The most tasks that the model allows; with `scaling: never`, those that it has.
---@field parameters table<string, any> # Its parameters as numbers, booleans and strings; durations are seconds.
---@field upstream qm.Node[] # The nodes that feed it.
---@field downstream qm.Node[] # The nodes that it feeds.
---@field shedder string? # The shedder at work on its input, if there is one.
---@field shedding number? # The share that it is set to shed: 0 with no shedder, and nil with a semantic one.
---@field monitoring number? # The seconds between samples that it has been given, if any.
---@field tracing boolean # Whether its calls are logged.
---@field replays qm.Replay[] # The replays of a store sink, by ticket; empty for other nodes.
---@field reachable_parallelism integer # The most tasks that its maximum and the free slots allow. A family's tasks take the host's slots, and a vertex's those of its cluster.
---@field sources qm.Node[] # The sources from which records reach it; for a source, itself.
---@field further qm.Node[] # The other nodes that its records reach, the nearest first.
---@field busy number # The highest of `load`, `capacity` and `alarm_load`. Unknown where one of the first two is.
---@field rest number # The pipeline's `since_rescale` ÷ its own `enactment_pause`: how long ago the last rescale is, by what one costs. `math.huge` if either is unknown.
---@field work_waiting number # `backlog` × `service_time`: the seconds of one task's work that wait. 0 if no backlog is known, or the pipeline reads flat out.
---@field summary string # Its load and the figures behind it, in words for a reason. Unknown where `load` is.
---@field notes table<string, any> # Plain data about the node, kept in `qm.memory` until its pipeline starts afresh.
---@field machines string[] # The name of the machine of each task; empty outside a cluster.
---@field imbalance number # What spreading it anew would gain: the part by which the emptiest machine that suits it is less used than its fullest would be with one task fewer, 0 to 1. `math.huge` if a task is on a withdrawn machine, or on an overbooked one while another has a free slot.
---@field violations qm.Violation[] # Its own rules that are broken, or not yet cleared.
---@field alarm_load number # Its `load` at the volume of the alarms that stand at the sources which feed it; 0 if none does, or that is unknown.
---@field input_rate number # Records offered per second, including those that back-pressure holds at the source.
---@field output_rate number # Records given per second.
---@field volume number # Bytes taken per second.
---@field service_time number # Busy time per record; waiting for input or output is not busy.
---@field capacity number # Busy fraction of the busiest task, 0 to 1.
---@field load number # input_rate × service_time ÷ parallelism, less what the node sheds; above 1 in overload.
---@field backlog number # Records that wait for the node, in its queue or before it.
---@field blocked number # Fraction of time spent waiting for room downstream, 0 to 1.
---@field skew number # Busy time of the busiest task over the mean; 1 is even.
---@field latency number # Mean time from when a record was due until the node had handled it.
---@field latency_p99 number # The 99th percentile of that time.
---@field memory number # Resident bytes of the node's plugin processes.
---@field parallelism number # Number of tasks.
---@field shed_ratio number # Fraction of the input shed on purpose.
---@field errors number # Dead letters per second.
---@field restarts number # Plugin restarts in the last few seconds.
---@field enactment_delay number # Time that the node's last change took.
---@field enactment_pause number # The part of that time for which it stopped the node's records.
---@field missing_engines number # Tasks that would get no engine on its family's device; all of them while that is away.
---@field trend number # Change of input_rate per second, over about ten ticks.
---@field startup number # Time that its tasks took to start work when it last grew.
---@field accuracy number # How close the results are to exact, if the algorithm reports it.
---@field completeness number # How much of the input the results cover, if the algorithm reports it.
---@field relevancy number # How relevant the results are, if the algorithm reports it.
---@field believability number # How far the results can be trusted, if the algorithm reports it.
local node = {}

---The `input_rate` expected so many seconds from now, and the mean absolute error that such forecasts have had. Unknown where `input_rate` is, in a pipeline that reads flat out, and for a filter, map or sink.
---@param seconds number
---@return number, number
function node:forecast(seconds) end

---One of its `algorithms`, by default that in use; nil if it has no such one.
---@param name string?
---@return qm.Algorithm
function node:member(name) end

---The first algorithm of its `ranking` that is wanted and meets no `objection`; nil if there is none.
---@param wanted? fun(algorithm: qm.Algorithm): any
---@return qm.Algorithm?
function node:best(wanted) end

---What it waits for, if it is blocked for more than that share of the time: the most loaded node further on that is not.
---@param blocked number
---@return qm.Node?
function node:holdup(blocked) end

---The rate that a source's key is expected to have so many seconds from now, and the mean absolute error. For a key that is not subscribed, that is from its history alone. Nil if nothing is known of it.
---@param key string
---@param seconds number
---@return number?, number?
function node:forecast_key(key, seconds) end

---What a command would bring in the next so many seconds, if it adds keys to this source's subscription.
---@param request qm.Command
---@param seconds number
---@return qm.Widening?
function node:widening(request, seconds) end

---Its `load` if a source gave so many more records a second; 0 if the source does not feed it, or its load is unknown.
---@param source qm.Node
---@param rate number
---@return number
function node:load_with(source, rate) end

---Whether an operator holds its `parallelism`, `algorithm`, `placement`, `shedding`, `monitoring` or `tracing`, or the parameter of that name.
---@param aspect string
---@return boolean
function node:pinned(aspect) end

---An observable by name, or nil where reading the field would end the call as unknown.
---@param name string
---@return number?
function node:get(name) end

---One member of a family.
---@class qm.Algorithm
---@field name string # Its name in the family.
---@field approximate boolean # Whether it may change results, so that the pipeline has to allow it.
---@field state string? # The format of its saved state; algorithms of one format take over from each other.
---@field handover string? # How it would take over from the algorithm in use: `direct`, `warm_up` or `storage`; nil if it cannot.
---@field device string? # The name of the device that it works on, if it is a bridge.
---@field valid boolean # False if its `valid_when` fails for the node as that is now, or its device is away or full.
---@field objection string? # Why a script may not switch the node to it now; nil if it may.
---@field margin number? # How far its `valid_when` is from failing, as a fraction of the bound; nil if it has none, or that is unknown.
---@field place integer # Its place in the family's order, from 1.
---@field score number # How well its [profile](profiles.md#ranking) suits `qm.weights`, from -1 to 1; 0 is average, and all are 0 without weights.
---@field preferred boolean # Whether it comes before the algorithm in use in the node's `ranking`.
local algorithm = {}

---What its [profile](profiles.md) expects of an observable at an input rate, by default the present one, with the node's tasks and parameters; nil if that is unknown.
---@param observable string
---@param rate number?
---@return number?
function algorithm:predict(observable, rate) end

---The load at which a switch to it must start if the load grows by so much a second, as [reflection](profiles.md#reflection) has learned; else nil.
---@param growth number
---@return number?
function algorithm:threshold(growth) end

---A reading of what a store sink holds, for one application.
---@class qm.Replay
---@field ticket string # Its name at its node.
---@field node qm.Node # The store sink that it reads.
---@field request string # Its range, speed and query, as `plan:replay` takes them.
---@field paused boolean # Whether it is paused.
---@field pinned boolean # Whether an operator or application has paused it, so that the policy may not resume it.
---@field sent integer # The records that have gone out.

---One pipeline, running or not.
---@class qm.Pipeline
---@field name string # Its name.
---@field state string # Where it is in its lifecycle; `started` while it runs.
---@field priority integer # Higher is more important.
---@field objectives table<string, number?> # Upper bounds by observable; nil where the model sets none.
---@field scaling string # Its scaling mode: `never`, `fit` or `free`.
---@field fixed_slots integer # The fewest slots that it can run with: each family's minimum, or its size if that is pinned or the pipeline is frozen.
---@field room integer # The free slots that it may start in: without the reserve, and without what those need that are checked at the same time but after it.
---@field slot_summary string # The slots that it needs and asks for, and those that can be had, in words for a reason.
---@field latency_bound number # The tightest of its objectives on latency; `math.huge` if it has none.
---@field latency_share number # The largest share of an objective on latency that it uses; 0 if it has none. Unknown where that latency is.
---@field sheds boolean # Whether a shedder that no operator holds is at work in it.
---@field violations qm.Violation[] # Its own rules that are broken, or not yet cleared.
---@field allow_shedding boolean # Whether the model lets records be shed.
---@field allow_approximation boolean # Whether the model allows approximate algorithms.
---@field flat_out boolean # Whether a source reads as fast as it can, so that there is no offered rate to keep up with.
---@field nodes qm.Node[] # Its nodes, each after those that feed it.
---@field latency number # Mean time from when a record was due until a sink had written it.
---@field latency_p99 number # The 99th percentile of that time.
---@field input_rate number # Records offered per second by all sources.
---@field output_rate number # Records written per second by all sinks.
---@field backlog number # Records that wait at a source or in a queue.
---@field slots number # Slots in use.
---@field capacity number # The highest capacity of any node.
---@field load number # The highest load of any node.
---@field late_time number # The part of watched_time in which an objective on latency was missed.
---@field watched_time number # Time for which it has run under objectives. Both fade over a day.
---@field since_rescale number # Time since any of its nodes last changed in size; unknown before the first does.
local pipeline = {}

---The node of that name; a fault if there is none.
---@param name string
---@return qm.Node
function pipeline:node(name) end

---How it would do in the long run, by what is measured or else by the model's [figures](predicting.md#ranking-drafts).
---@param what_if? qm.WhatIf
---@return qm.Prediction
function pipeline:predict(what_if) end

---An observable by name, or nil where reading the field would end the call as unknown.
---@param name string
---@return number?
function pipeline:get(name) end

---All machines and pipelines together.
---@class qm.Cluster
---@field pipelines qm.Pipeline[] # Every pipeline of the model, by name.
---@field interval number # The seconds between two ticks.
---@field replays qm.Replay[] # The replays of all nodes, whether their pipelines run or not.
---@field live_nodes qm.Node[] # The nodes of the pipelines that the host runs, and that do not read flat out.
---@field devices qm.Device[] # The devices of the model.
---@field slot_holders qm.Node[] # The family nodes of the pipelines that are started and not frozen, highest priority first.
---@field displaced qm.Pipeline[] # The pipelines that were stopped or rejected because the budget had been cut, highest priority first; not those that an operator has stopped or frozen.
---@field reserved_slots integer # The part of the budget that the model's `reserve` keeps for later adaptation.
---@field spare_slots integer # What the started pipelines hold above their `fixed_slots`, less what plans under way are freeing.
---@field steady boolean # Whether no pipeline is on its way to or from running.
---@field machines qm.Machine[] # Its machines, withdrawn or not.
---@field leader string? # The name of the host that leads; nil on one machine.
---@field may_provision integer # How many more workers the provisioner may start; 0 without one.
---@field provisioning number? # The seconds since a worker was asked for that has yet to join; nil if none is awaited.
---@field misplaced qm.Node[] # Those of `slot_holders` that have an `imbalance`, the highest first; not those that an operator has placed.
---@field slots number # The slot budget.
---@field free_slots number # Slots that no pipeline holds; below 0 while more are in use than a budget that has been cut.
---@field cpu number # Busy fraction of the processors, 0 to 1; in a cluster, the mean over the available workers, by their slots.
---@field memory number # Fraction of the memory in use, 0 to 1; in a cluster, a mean likewise.
---@field available number # Number of machines that take tasks.
local cluster = {}

---The machine of that name; nil if there is none, as after it has left.
---@param name string
---@return qm.Machine?
function cluster:machine(name) end

---The pipeline of that name; a fault if there is none.
---@param name string
---@return qm.Pipeline
function cluster:pipeline(name) end

---An observable by name, or nil where reading the field would end the call as unknown.
---@param name string
---@return number?
function cluster:get(name) end

---One provider of slots: a worker of a cluster, or else the host's own machine.
---@class qm.Machine
---@field name string # Its name; outside a cluster, `local`.
---@field available boolean # False while it is withdrawn or being drained, and its slots are no part of the budget.
---@field draining boolean # Whether its work is being moved away, so that it can leave.
---@field provisioned boolean # Whether the provisioner started it.
---@field devices string[] # The devices that it offers.
---@field homes string[] # The pipelines whose sources and sinks it runs.
---@field slots number # The slots that it has.
---@field free_slots number # Its slots less its tasks; below 0 while it is overbooked.
---@field cpu number # Busy fraction of its processors, 0 to 1.
---@field memory number # Fraction of its memory in use, 0 to 1.
local machine = {}

---An observable by name, or nil where reading the field would end the call as unknown.
---@param name string
---@return number?
function machine:get(name) end

---Hardware on which bridges work.
---@class qm.Device
---@field name string # Its name in the model.
---@field available boolean # Whether it answers. If not, its figures are 0.
---@field engines integer # The tasks that it can serve at once.
---@field free_engines integer # The engines that nobody holds.
---@field load number # Busy fraction of its engines, 0 to 1.

---The draft that a tactic writes. It changes nothing until the host has checked it whole and chosen it.
---@class qm.Plan
local plan = {}

---Switch a node to another algorithm of its family.
---@param node qm.Node
---@param algorithm string|qm.Algorithm
function plan:switch(node, algorithm) end

---Run a node as a whole number of tasks.
---@param node qm.Node
---@param tasks number
function plan:scale(node, tasks) end

---Change a parameter. For a duration, a number is seconds.
---@param node qm.Node
---@param name string
---@param value number|string|boolean
function plan:set(node, name, value) end

---Drop records at a node: every nth, a ratio of them, or those for which an expression holds.
---@param node qm.Node
---@param shedder "nth"|"random"|"fair"|"semantic"|"off"
---@param argument? number|string
function plan:shed(node, shedder, argument) end

---Move a node's partitions, with their state, to new tasks: on that machine, or spread over all.
---@param node qm.Node
---@param machine? string|qm.Machine
function plan:migrate(node, machine) end

---Have a node sampled at an interval, as in `"250ms"`, or by `"default"`; a number is seconds.
---@param node qm.Node
---@param interval number|string
function plan:monitor(node, interval) end

---Log each call of a node's algorithm, or stop that.
---@param node qm.Node
---@param on boolean
function plan:trace(node, on) end

---Steer a replay of a store sink with `"pause"`, `"resume"` or `"cancel"`, or begin one, as with `"from=2025-03-07 speed=60 via=nats"`.
---@param node qm.Node
---@param ticket string
---@param action? string
function plan:replay(node, ticket, action) end

---As `scale`, but only as far as the node's bounds allow, and the free slots that the plan has left so far.
---@param node qm.Node
---@param tasks number
function plan:resize(node, tasks) end

---Share out up to so many slots among family nodes, and return how many. Each goes to the highest priority, and there to the node furthest below its desired size. Once all have that, pipelines with `scaling: free` go beyond it. `most` limits a node further, or leaves it out.
---@param nodes qm.Node[]
---@param slots number
---@param most? fun(node: qm.Node): number|false|nil
---@return integer
function plan:grow(nodes, slots, most) end

---Free up to so many slots of family nodes, and return how many. Each comes from the lowest priority, and there from the node that is largest for its desired size. None goes below its minimum. `least` limits a node further, or leaves it out.
---@param nodes qm.Node[]
---@param slots number
---@param least? fun(node: qm.Node): number|false|nil
---@return integer
function plan:shrink(nodes, slots, least) end

---Start a pipeline.
---@param pipeline qm.Pipeline
function plan:start(pipeline) end

---Stop a pipeline.
---@param pipeline qm.Pipeline
function plan:stop(pipeline) end

---Move all work off a worker, which then leaves. It needs a plan of its own.
---@param machine string|qm.Machine
function plan:drain(machine) end

---Have the provisioner start one more worker. It needs a plan of its own, which ends when the worker has joined.
function plan:provision() end

---Order a command that an event holds, such as a request or an undo.
---@param command qm.Command
function plan:add(command) end

---Turn down the event: a pipeline that asks to start, or a request.
---@param reason string
function plan:reject(reason) end

---A tactic's plan, for `rank` to score.
---@class qm.Draft
---@field tactic string # The tactic that wrote it.
---@field commands qm.Command[] # Its commands in order.
local draft = {}

---`pipeline:predict` for the pipeline that it changes first, after its `scale`, `switch` and `shed` commands.
---@param what_if? qm.WhatIf
---@return qm.Prediction
function draft:predict(what_if) end

---One change, requested or drafted. Fields that its operation does not have are nil; `tostring` spells it as `qmctl` does.
---@class qm.Command
---@field op string # The name of the method of `plan` that orders it.
---@field node qm.Node # The node that it changes.
---@field pipeline qm.Pipeline # The pipeline that it changes.
---@field name string # The word after the node: the algorithm of `switch`, the parameter of `set`, the shedder of `shed`, the machine of `migrate` or `drain`.
---@field value any # The value of `set`, typed as in `node.parameters`; a string if it does not fit that type. The argument of `shed`, as a string.
---@field tasks integer # The number of `scale`.

---What set off the evaluation. Fields that its kind does not have are nil.
---@class qm.Event
---@field kind qm.EventKind # What happened.
---@field subject string? # The pipeline or `pipeline/node` that it is about.
---@field reason string? # Why a pipeline stopped, a node failed, a request was made, or an action helped or not; how resources have changed.
---@field machine string? # The machine whose resources have changed.
---@field device string? # The device that came, went or changed.
---@field by string? # The holder of the token with which an application asks, or the node that steers this source; nil if an algorithm asks for its own node.
---@field request qm.Command # The change that is asked for.
---@field outcome qm.Outcome # How the plan ended.
---@field violation qm.Violation # The rule that is broken or cleared.
---@field alarm qm.Alarm # The volume that is forecast.
---@field action qm.Action # What the tactic did.

---How a plan ended.
---@class qm.Outcome
---@field result string # `applied`, `rejected`, `rolled back` or `partial`.
---@field reason string? # Why it was not applied.
---@field took number # The seconds that it took.

---A rule of the model that is broken; `tostring` words it.
---@class qm.Violation
---@field kind string # `objective`, `constraint` or `valid_when`.
---@field constraint string # The rule's name: an objective's observable, or for `valid_when` the algorithm.
---@field subject string # The pipeline or `pipeline/node` that breaks it.
---@field rule string # Its text.
---@field observable string # The observable in the comparison that decides it.
---@field observed number # That side of the comparison.
---@field bound number # The other side.
---@field deviation number # How far it is on the wrong side, as a fraction of the bound; below 0 on the right side.
---@field since number # When it was first broken, on the clock of `qm.now`.

---What a tactic did, and what came of it.
---@class qm.Action
---@field tactic string # Its name.
---@field commands qm.Command[] # What it ordered.
---@field undo qm.Command[] # What takes that back, for `plan:add`; empty if it failed, or has been changed since.
---@field before table<string, number?> # The subject's observables when the tactic was chosen; nil where unknown.
---@field helped boolean? # Whether it helped; nil if that cannot be told. In `after`, whether what set it off has passed.

---How a pipeline would do, by queueing formulas.
---@class qm.Prediction
---@field rate number # The records per second that it assumes.
---@field bottleneck string? # The name of the node or host with the highest load.
---@field load number # That load; above 1 in overload.
---@field overloaded boolean # Whether any task or host would fall behind.
---@field max_rate number? # The highest rate that it would sustain; nil if nothing limits it.
---@field throughput number # Records written per second by all sinks.
---@field response_time number? # Mean seconds from source to sink; nil in overload.
local prediction = {}

---The node of that name; a fault if there is none.
---@param name string
---@return qm.NodePrediction
function prediction:node(name) end

---How one node would do.
---@class qm.NodePrediction
---@field parallelism integer # Its number of tasks.
---@field utilization number # Busy fraction, 0 to 1, as the mean over its tasks.
---@field busiest_task number # Busy fraction of the busiest task.
---@field load number # The utilisation that keeping up would take; above 1 in overload.
---@field throughput number # Records handled per second.
---@field response_time number? # Mean seconds that a record waits and is worked on; nil in overload.

---A forecast of far more records than of late; `tostring` words it.
---@class qm.Alarm
---@field key string? # The key that it is about; nil if it is about the whole source.
---@field rate number # The records a second that are forecast.
---@field error number # The mean absolute error that such forecasts have had.
---@field present number # The records a second in the last step.
---@field total number # The rate of the whole source, should it come true.
---@field within number # The seconds within which it is to come true.

---The keys that a command adds to a subscription, at the busiest time of a span; `tostring` names them.
---@class qm.Widening
---@field keys string[] # The keys that it adds, in order.
---@field unknown string[] # Those of them that have no history.
---@field rate number # The records a second that the others usually give, less those of the keys that it drops.
---@field error number # The sum of their mean absolute errors.
---@field average number # The mean rate of the source's keys that have a history; 0 if none has.

---What a hook is about, as the strategy's `each` says. Annotate the parameter for a closer check.
---@class qm.Subject: qm.Node, qm.Pipeline, qm.Cluster
---@field pipeline qm.Pipeline

return qm
