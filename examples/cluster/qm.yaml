# A step that takes 10 ms a record, under a load that rises until it needs more than one worker.
pipelines:
  counts:
    objectives: {latency_p99: 1s}
    nodes:
      src:
        source: sequence
        with: {keys: 500, schedule: "0s=150, 20s=500"}
      work: {from: src, family: tally, key: key, with: {delay: 10ms}, parallelism: {min: 1, desired: 3, max: 8}}
      out: {from: work, sink: file, with: {path: out/tally.csv}}
