package main

deny contains message if {
	input.kind == "PodDisruptionBudget"
	input.spec.maxUnavailable in {0, "0%"}
	message := sprintf("%s allows no eviction", [input.metadata.name])
}

deny contains message if {
	some container in input.spec.template.spec.containers
	not container.resources.requests
	message := sprintf("%s has no requests", [container.name])
}
