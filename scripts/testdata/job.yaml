pipelines:
  orders:
    target: flink
    address: http://127.0.0.1:8081
    parallelism: {max: 16}
    nodes:
      incoming: {parallelism: 1}
      price: {from: incoming}
      store: {from: price}
