apiVersion: storage.k8s.io/v1beta1
kind: VolumeAttributesClass
metadata: {name: fast}
driverName: disk.example.com
parameters: {iops: "4000"}
