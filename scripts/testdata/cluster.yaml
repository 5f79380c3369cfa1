pipelines:
  gold:
    priority: 1
    nodes:
      src:  {source: sequence, with: {rate: 300}}
      work: {from: src, family: tally, algorithm: fast, parallelism: {min: 2, desired: 4, max: 16}}
      out:  {from: work, sink: discard}

  lossy:
    allow_shedding: true
    objectives: {latency_p99: 1s}
    nodes:
      src:  {source: sequence, with: {rate: 300}}
      work: {from: src, family: tally, algorithm: fast, parallelism: {min: 1, desired: 2, max: 8}}
      out:  {from: work, sink: discard}
