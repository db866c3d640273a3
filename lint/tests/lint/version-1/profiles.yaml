version: 1
workloads:
  - namespace: shop
    kind: Deployment
    name: cart
    container: app
    startup: {cpu: "2", memory: 900Mi, burstSeconds: 50, readySeconds: 45, atLeast: [cpu]}
    steady: {cpu: 200m, memory: 600Mi}
    measured: {image: "registry.example/cart:1.4", limits: {cpu: "2"}, scrapeSeconds: 30, starts: 12, restarts: 3, oomKills: 0}
