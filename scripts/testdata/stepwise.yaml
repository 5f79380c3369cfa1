resources: {allocation: one_per_machine}

pipelines:
  greedy:
    scaling: free
    nodes:
      src:  {source: sequence, with: {rate: 300}}
      work: {from: src, family: tally, parallelism: {min: 1, desired: 2, max: 16}}
      out:  {from: work, sink: discard}
