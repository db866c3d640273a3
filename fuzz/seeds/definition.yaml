apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  a: "b"
  versions:
  - description: |-
      One: "
      
       # two
    schema:
      description: |
        Three
      default: {}
  description: A sentence of two
    lines.
