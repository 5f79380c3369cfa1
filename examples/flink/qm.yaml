pipelines:
  orders:
    target: flink
    address: http://127.0.0.1:8081
    job: orders
    act: true # without this, the policy only advises
    parallelism: {max: 8}
