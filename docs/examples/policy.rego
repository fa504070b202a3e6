# An example policy over `dbt-provenance check --format input`.
package provenance

import rego.v1

datasets[dataset.node] := dataset if some dataset in input.datasets

deny contains message if {
	some exposure in input.exposures
	exposure.maturity == "high"
	some parent in exposure.parents
	count(datasets[parent].owners) == 0
	message := sprintf("%s feeds the mature exposure %s and has no owner", [datasets[parent].name, exposure.name])
}

deny contains message if {
	some dataset in input.datasets
	endswith(dataset.schema, "_public")
	some column in dataset.columns
	some tag in column.tags
	tag.tag == "pii"
	not tag.masked
	message := sprintf("%s.%s is unmasked pii in a public schema", [dataset.name, column.name])
}

deny contains message if {
	some dataset in input.datasets
	some table in dataset.read_without_ref
	message := sprintf("%s reads %s without ref or source", [dataset.name, table])
}
