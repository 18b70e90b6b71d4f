{{/* A quantity such as 500m or 2Gi, as a plain number. */}}
{{- define "latentsweep.amount" -}}
{{- $units := dict "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
{{- $unit := regexFind "[a-zA-Z]*$" (toString .) }}
{{- mulf (trimSuffix $unit (toString .)) (get $units $unit | default 1) }}
{{- end }}

{{/*
Takes a component's name, its resources, and the side that values.yaml fills in, with what it puts there.
Helm merges those defaults with whatever is set, and Kubernetes refuses a request above its limit. So a
default gives way to the other side.
*/}}
{{- define "latentsweep.resources" -}}
{{- $component := index . 0 }}{{ $side := index . 2 }}{{ $defaults := index . 3 }}
{{- $resources := deepCopy (index . 1 | default dict) }}
{{- range $name, $default := $defaults }}
{{- $request := dig "requests" $name "" $resources }}
{{- $limit := dig "limits" $name "" $resources }}
{{- if and $request $limit (gt (include "latentsweep.amount" $request | float64) (include "latentsweep.amount" $limit | float64)) }}
{{- if ne (dig $side $name "" $resources | toString) $default }}
{{- fail (printf "%s.resources: the %s request, %v, exceeds the limit, %v" $component $name $request $limit) }}
{{- end }}
{{- $_ := set (get $resources $side) $name (eq $side "limits" | ternary $request $limit) }}
{{- end }}
{{- end }}
{{- toYaml $resources }}
{{- end }}

{{/*
Takes a GPU worker's resources, and adds one whole card unless they ask for a card or a slice of one.
As a default in values.yaml, the whole card would be merged with the slice.
*/}}
{{- define "latentsweep.withCard" -}}
{{- $resources := deepCopy (. | default dict) }}
{{- $limits := $resources.limits | default dict }}
{{- if not (contains "nvidia.com/" (keys $limits | join " ")) }}
{{- $_ := set $resources "limits" (merge (dict "nvidia.com/gpu" 1) $limits) }}
{{- end }}
{{- toYaml $resources }}
{{- end }}
