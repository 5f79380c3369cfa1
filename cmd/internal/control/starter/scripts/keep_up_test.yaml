# yaml-language-server: $schema=../schemas/test.schema.json
# Run with: qmctl test
model: ../qm.yaml
tests:
  - name: overload adds the tasks that it needs, once
    steps:
      # 1,200/s at 2 ms is a load of 2.4, and 2.4 / 0.7 rounds up to 4.
      - observe: {demo/work: {input_rate: 1200, service_time: 2ms}}
        for: 30s
        expect: [scale demo/work 4]

  - name: a node that keeps up is left alone
    steps:
      - observe: {demo/work: {input_rate: 400, service_time: 2ms}}
        for: 30s
        never: [scale]
