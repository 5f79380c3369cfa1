model: testdata/cluster.yaml
tests:
  - name: a worker that joins gets its share, one node at a time, and then things rest
    machines: {w1: 6}
    steps:
      - {join: {w2: 6}, for: 3s, expect: []}
      - {for: 5s, expect: [migrate gold/work], placed: {gold/work: [w1, w2, w2, w2], lossy/work: [w1, w1]}}
      - {for: 10m, expect: []}

  - name: one of many workers that joins gets a task too
    machines: {w1: 2, w2: 2, w3: 2}
    steps:
      - {join: {w4: 2}, for: 10m, expect: [migrate gold/work], placed: {gold/work: [w1, w1, w2, w4]}}

  - name: a single task does not move to a worker that is no better
    machines: {w2: 4}
    pipelines: [lossy]
    steps:
      - {observe: {lossy/work: {parallelism: 1}}, for: 1s, expect: []}
      - {disable: share_slots, join: {w1: 64}, for: 10m, expect: []}

  - name: a small imbalance is left alone, unless the setting says otherwise
    machines: {w1: 16, w2: 16}
    pipelines: [gold]
    steps:
      - {observe: {gold/work: {machines: [w1, w1, w1, w1, w1, w1, w1, w1, w2, w2, w2, w2, w2, w2]}}, for: 1m, expect: []}
      - {settings: {spread_above: 0}, for: 1m, expect: [migrate gold/work]}

  - name: a worker that comes and goes at once moves nothing
    machines: {w1: 6}
    steps:
      - repeat: 5
        steps: [{join: {w2: 6}, for: 2s}, {leave: w2, for: 2s}]
        expect: []

  - name: a withdrawn worker is emptied, and gets its share again when it is restored
    machines: {w1: 6, w2: 6}
    steps:
      - do: withdraw w2
        for: 1m
        expect: [migrate gold/work, migrate lossy/work]
        placed: {gold/work: [w1, w1, w1, w1], lossy/work: [w1, w1]}
      - {do: restore w2, for: 1m, expect: [migrate gold/work]}

  - name: a migration that keeps failing rests ever longer, and holds up no other
    machines: {w1: 6, w2: 6}
    steps:
      - {do: withdraw w2, expect: []}
      - fail: the plugin does not start
        for: 1m
        expect: [migrate gold/work, migrate gold/work, migrate lossy/work, migrate lossy/work]
        reason: its migrations keep failing
      - {fail: the plugin does not start, for: 2m, expect: [migrate gold/work, migrate lossy/work]}
      - {for: 1m, expect: [migrate gold/work, migrate lossy/work], placed: {gold/work: [w1, w1, w1, w1], lossy/work: [w1, w1]}}
      - {do: restore w2, expect: []}
      - {fail: once more, for: 12s, expect: [migrate gold/work, migrate gold/work]}

  - name: what an operator has placed stays until it is released
    machines: {w1: 8, w2: 8}
    pipelines: [gold]
    steps:
      - {do: migrate gold/work w2, for: 1m, expect: [], placed: {gold/work: [w2, w2, w2, w2]}}
      - {do: [stop gold, start gold], for: 1m, expect: [migrate gold/work w2], placed: {gold/work: [w2, w2, w2, w2]}}
      - {do: release gold/work, for: 1m, expect: [migrate gold/work], placed: {gold/work: [w1, w1, w2, w2]}}

  - name: a bridge stays with its device
    model: testdata/device.yaml
    machines: {w1: {slots: 2, devices: board}, w2: 8}
    steps:
      - {do: migrate pairs/work w2, reason: "needs the device board, which machine w2 does not offer"}
      - {do: drain w1, reason: which no other available machine offers}
      - {do: withdraw w1, for: 1m, never: migrate, placed: {pairs/work: [w1]}}

  - name: nothing is moved or asked for on one machine
    steps:
      - observe: {cluster: {free_slots: 0}, lossy/work: {input_rate: 1000, service_time: 4ms}, gold/work: {load: 0.8}}
        for: 5m
        never: [migrate, provision, drain]
        reason: "burst: no further worker may be provisioned"

  - name: after a worker is lost, the lowest priority shrinks first, and grows again when it is back
    machines: {w1: 2, w2: 2, w3: 2}
    steps:
      - {leave: w3, for: 1m, expect: [scale gold/work 3, scale lossy/work 1]}
      - {join: {w3: 2}, for: 1m, expect: [scale gold/work 4, scale lossy/work 2]}

  - name: where even the minimums do not fit, pipelines run on, overbooked
    machines: {w1: 2, w2: 4}
    steps:
      - {leave: w2, for: 5m, expect: [scale gold/work 2, scale lossy/work 1], placed: {gold/work: [w1, w1], lossy/work: [w1]}}

  - name: with no worker at all, nothing is ordered
    machines: {w1: 6}
    steps:
      - {leave: w1, for: 1m, expect: []}

  - name: one_per_machine counts the workers that have a slot to give
    model: testdata/stepwise.yaml
    machines: {w1: 2}
    steps:
      - {disable: balance_machines, join: {w2: 8}, expect: [scale greedy/work 3]}
      - {join: {w3: 8}, expect: [scale greedy/work 5], placed: {greedy/work: [w1, w1, w2, w2, w3]}}

  - name: a node that lacks slots gets workers up to the limit, which go once the load has fitted without them
    machines: {w1: 4}
    provisioner: {limit: 2, slots: 2}
    pipelines: [gold]
    steps:
      - observe: {gold/work: {input_rate: 1000, service_time: 9ms, backlog: 0}}
        for: 5m
        expect: [provision, scale gold/work 6, provision, scale gold/work 8]
      - observe: {gold/work: {input_rate: 250}}
        for: 70s
        expect: [scale gold/work 4, migrate gold/work]
      - {for: 5m, expect: [drain burst-1, drain burst-2], placed: {gold/work: [w1, w1, w1, w1]}}

  - name: a worker that is needed again within the minute is kept
    machines: {w1: 4, burst-1: {slots: 2, provisioned: true}}
    pipelines: [gold]
    steps:
      - repeat: 4
        steps:
          - {observe: {gold/work: {input_rate: 250, service_time: 9ms, backlog: 0}}, for: 50s}
          - {observe: {gold/work: {input_rate: 500}}, for: 10s}
        never: drain

  - name: a worker on which an operator has placed a node is kept, and so is one that was not provisioned
    machines: {w1: 8, w2: 8, burst-1: {slots: 4, provisioned: true}}
    pipelines: [gold]
    steps:
      - {do: migrate gold/work burst-1, for: 5m, expect: [], reason: "drain_worker: gold/work is pinned"}

  - name: a node waits for its worker instead of shedding, but not for ever
    machines: {w1: 2}
    provisioner: {limit: 1, slots: 4}
    pipelines: [lossy]
    steps:
      - observe: {lossy/work: {input_rate: 1000, service_time: 4ms}}
        takes: 100s
        for: 60s
        expect: [provision]
        reason: "shed_load: a worker is on its way"
      - {for: 5s, expect: [shed lossy/src fair 0.6]}

  - name: a second node waits for the same worker
    machines: {w1: 3}
    provisioner: {limit: 2, slots: 8}
    steps:
      - observe:
          gold/work: {parallelism: 2, input_rate: 1000, service_time: 4ms}
          lossy/work: {parallelism: 1, input_rate: 500, service_time: 4ms}
        takes: 30s
        for: 30s
        expect: [provision]
      - {for: 10s, never: [provision, shed]}

  - name: a pipeline that misses its objective does not wait
    machines: {w1: 2}
    provisioner: {limit: 1, slots: 4}
    pipelines: [lossy]
    steps:
      - observe: {lossy/work: {input_rate: 1000, service_time: 4ms}, lossy: {latency_p99: 5s}}
        takes: 100s
        for: 13s
        expect: [provision, shed lossy/src fair 0.6]

  - name: a provisioner that fails twice gives way to shedding
    machines: {w1: 2}
    provisioner: {limit: 1, slots: 4}
    pipelines: [lossy]
    steps:
      - {observe: {lossy/work: {input_rate: 1000, service_time: 4ms}}, fail: no quota, for: 6s, expect: [provision, provision]}
      - {for: 3s, expect: [shed lossy/src fair 0.6], reason: a new worker did not help (no quota)}

  - name: no worker is started for a pipeline that reads flat out, a hot key or a pinned size
    machines: {w1: 4}
    provisioner: {limit: 1, slots: 4}
    pipelines: [gold]
    steps:
      - {observe: {gold: {flat_out: true}, gold/work: {input_rate: 1000, service_time: 9ms}}, for: 30s, expect: []}
      - {observe: {gold: {flat_out: false}, gold/work: {skew: 3}}, for: 30s, never: provision, reason: "provision_worker: a hot key"}
      - {observe: {gold/work: {skew: 1}}, do: scale gold/work 4, for: 30s, never: provision}
