apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations: [{rule: "self.metadata.name.size() < 20"}]
          properties:
            status: {type: object, required: [ready], properties: {ready: {type: boolean}}}
            spec:
              type: object
              required: [region, mode]
              x-kubernetes-validations:
                - rule: self.min <= self.max
                  fieldPath: .max
                  messageExpression: "'%d is below %d'.format([self.max, self.min])"
                - rule: "!has(self.__namespace__) || self.namespace != self.log__dash__level"
                - rule: "!has(self.ports) || self.ports.all(p, p.protocol == 'TCP' || p.number > 1023)"
              properties:
                region:
                  type: string
                  pattern: '^[a-z][\w-]*[a-z]$'
                  maxLength: 12
                  x-kubernetes-validations: [{rule: self == oldSelf, message: it is immutable}]
                mode: {type: string, enum: [Fast, Safe], default: Safe}
                min: {type: integer, minimum: 0, exclusiveMinimum: true, default: 1}
                max: {type: integer, maximum: 100, multipleOf: 1, default: 10}
                ratio: {type: number, x-kubernetes-validations: [{rule: self / 2.0 < 1.0}]}
                namespace: {type: string, minLength: 1}
                log-level: {type: string, default: info}
                note: {type: string, nullable: true}
                size: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: '^\d+%$'}
                timeout: {type: string, format: duration, x-kubernetes-validations: [{rule: "self < duration('1h')"}]}
                since: {type: string, format: date-time}
                address: {type: string, format: ipv4}
                key: {type: string, format: byte}
                tags: {type: array, maxItems: 2, x-kubernetes-list-type: set, items: {type: string}}
                weights: {type: object, minProperties: 1, additionalProperties: {type: integer}}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: object, properties: {enabled: {type: boolean}}}}}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                source:
                  type: object
                  oneOf: [{required: [git]}, {required: [image]}]
                  properties: {git: {type: string}, image: {type: string}}
                ports:
                  type: array
                  maxItems: 10
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [number, protocol]
                  items:
                    type: object
                    required: [number]
                    properties: {number: {type: integer, format: int32}, protocol: {type: string, default: TCP}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: first, labels: {app: the-widget}}
status: {}
spec:
  region: south-west
  mode: Fast
  min: 2
  max: 4
  ratio: 1
  namespace: shop
  note: null
  size: 50%
  timeout: 30m
  since: "2024-03-01T00:00:00Z"
  address: 10.0.0.1
  key: aGVsbG8=
  tags: [a, b]
  weights: {a: 1}
  extra: {anything: [goes], known: {enabled: true}}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: inner}, data: {a: b}}
  source: {git: shop}
  ports: [{number: 80}, {number: 5353, protocol: UDP}]
