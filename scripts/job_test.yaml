model: testdata/job.yaml
tests:
  - name: overloaded vertices grow in one plan, once the overload has lasted a whole window
    steps:
      - observe: {orders/price: {input_rate: 300, service_time: 10ms}, orders/store: {input_rate: 300, service_time: 5ms}}
        for: 5s
        expect: []
      - for: 3s
        expect: [scale orders/price 4, scale orders/store 2]

  - name: switching and shedding are skipped
    steps:
      - observe: {orders/price: {parallelism: 16, input_rate: 3000, service_time: 10ms}}
        for: 10s
        expect: []
        reason: "switch_algorithm: skipped, as the target flink cannot switch"
      - for: 1s
        reason: "shed_load: skipped, as the target flink cannot shed"

  - name: calm vertices shrink in one plan, but for one that is pinned
    steps:
      - do: scale orders/store 4
        expect: []
      - observe:
          orders/price: {parallelism: 8, input_rate: 100, service_time: 10ms, backlog: 0}
          orders/store: {input_rate: 100, service_time: 5ms, backlog: 0}
        for: 15s
        expect: [scale orders/price 2]
      - do: release orders/store
        observe: {orders/price: {parallelism: 8}}
        for: 15s
        expect: [scale orders/price 2, scale orders/store 1]

  - name: the longer a rescale stops the job, the longer the next one waits
    steps:
      - observe: {orders/price: {input_rate: 300, service_time: 10ms, backlog: 0, enactment_pause: 30s}}
        for: 8s
        expect: [scale orders/price 4]
      - observe: {orders/price: {input_rate: 600}}
        for: 1m
        expect: []
        reason: since the last rescale, only 1.0 times its pause has passed
      - for: 10s
        expect: [scale orders/price 8]
      - observe: {orders/price: {input_rate: 100}}
        for: 5m
        expect: []
      - for: 15s
        expect: [scale orders/price 2]

  - name: a rescale is judged once the job is measured again
    steps:
      - observe: {orders/price: {input_rate: 300, service_time: 10ms, output_rate: 100}}
        for: 7s
        expect: [scale orders/price 4]
      - observe: {orders/price: unknown}
        for: 20s
        expect: []
      - observe: {orders/price: {input_rate: 300, service_time: 40ms, output_rate: 100}}
        for: 2s
        expect: [scale orders/price 1]
        reason: it did not help

  - name: a simulated surge costs one restart each way, whatever the number of vertices
    simulate:
      load: {shape: burst, rate: 50, to: 400, at: 30s, for: 3m}
      defaults: {pause: 3s}
      nodes: {orders/price: {service_time: 10ms}, orders/store: {service_time: 5ms}}
    steps:
      - {for: 2m, bounds: {orders/price.tasks: {min: 5, max: 7}, orders/store.tasks: {min: 3, max: 4}, rescales: 2, pending: {max: 400}}}
      - {for: 4m, bounds: {orders/price.tasks: 1, orders/store.tasks: 1}}
