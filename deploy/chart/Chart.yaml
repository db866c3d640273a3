apiVersion: v2
name: seaworthy
description: An admission webhook that checks whether workloads survive drains, rollouts and cold starts
type: application
version: 0.1.0
appVersion: 0.1.0
# matchConditions are on by default from 1.28.
kubeVersion: ">=1.28.0-0"
