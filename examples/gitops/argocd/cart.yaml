# Each cluster gets the shared budget, and its own Deployment.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: cart
  namespace: argocd
spec:
  generators:
    - list:
        elements: [{cluster: eu}, {cluster: us}]
  template:
    metadata:
      name: cart-{{cluster}}
    spec:
      project: default
      destination: {name: "{{cluster}}", namespace: shop}
      sources:
        - {repoURL: "https://git.example.com/shop.git", path: cart/shared}
        - {repoURL: "https://git.example.com/shop.git", path: "cart/{{cluster}}"}
