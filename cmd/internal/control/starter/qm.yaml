# yaml-language-server: $schema=schemas/model.schema.json
# 1,200 records a second for ten seconds, through a step that takes 2 ms a record.
# One task cannot keep up, so scripts/keep_up.lua adds more.

adaptation: {shipped: false}  # only this project's scripts; without this line, the shipped policy joins in

pipelines:
  demo:
    objectives: {latency_p99: 250ms}
    nodes:
      src:  {source: sequence, with: {count: 12000, rate: 1200, keys: 50}}
      work: {from: src, family: tally, key: key, parallelism: {min: 1, desired: 1, max: 8}}
      out:  {from: work, sink: file, with: {path: out.csv}}
