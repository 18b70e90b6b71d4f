{{/* The Service's name, and the stem of all others. It is short enough for the longest suffix. */}}
{{- define "latentsweep.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if not (regexMatch "^([a-z].*)?latentsweep" $name) }}{{ $name = print "latentsweep-" $name }}{{ end -}}
{{- if gt (len $name) 44 }}{{ $name = print (trunc 36 $name) (sha256sum $name | trunc 8) }}{{ end -}}
{{- $name -}}
{{- end }}

{{- define "latentsweep.selector" -}}
app.kubernetes.io/name: latentsweep
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "latentsweep.labels" -}}
{{ include "latentsweep.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "latentsweep.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "latentsweep.host" -}}
{{ include "latentsweep.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "latentsweep.scheme" -}}
{{ if .Values.tls.secret }}https{{ else }}http{{ end }}
{{- end }}

{{- define "latentsweep.url" -}}
{{ include "latentsweep.scheme" . }}://{{ include "latentsweep.host" . }}:7411
{{- end }}

{{- define "latentsweep.tokenSecret" -}}
{{ .Values.token.secret | default (print (include "latentsweep.name" .) "-token") | quote }}
{{- end }}

{{/* Empty before the first install, and under `helm template`, which cannot ask the cluster. */}}
{{- define "latentsweep.storedToken" -}}
{{- $secret := .Values.token.secret | default (print (include "latentsweep.name" .) "-token") -}}
{{ lookup "v1" "Secret" .Release.Namespace $secret | dig "data" "token" "" | b64dec }}
{{- end }}

{{/*
How to scrape, as YAML. The metrics token is derived from the token. Where the chart cannot read that, scrapers
send the token itself, which the coordinator takes only over TLS.
*/}}
{{- define "latentsweep.scraping" -}}
{{- if or (not .Values.token.secret) (include "latentsweep.storedToken" .) -}}
secret: {{ include "latentsweep.name" . }}-metrics
scheme: {{ include "latentsweep.scheme" . }}
{{- else -}}
secret: {{ include "latentsweep.tokenSecret" . }}
scheme: https
isUnverified: {{ not .Values.tls.secret }}
{{- end }}
{{- end }}

{{/* Items of `args`, kept from Kubernetes' own expansion of $(NAME). */}}
{{- define "latentsweep.arguments" -}}
{{- range . }}
- {{ replace "$" "$$" . | toJson }}
{{- end }}
{{- end }}
