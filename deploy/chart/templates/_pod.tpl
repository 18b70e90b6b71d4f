{{/* The start of a pod template, up to inside its spec. Takes the root, a component's name and its values. */}}
{{- define "latentsweep.pod" -}}
{{- $root := index . 0 }}{{ $component := index . 1 }}{{ $values := index . 2 -}}
metadata:
  labels:
    {{- include "latentsweep.labels" $root | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
  {{- with $values.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  automountServiceAccountToken: false
  # The Service would otherwise add LATENTSWEEP_* variables of its own.
  enableServiceLinks: false
  {{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
  securityContext: {{- merge $restricted ($root.Values.podSecurityContext | default dict) | toYaml | nindent 4 }}
  {{- with $root.Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $key, $value := pick $values "nodeSelector" "tolerations" "affinity" "priorityClassName" "runtimeClassName" }}
  {{- if $value }}
  {{ $key }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
{{- end }}

{{/*
What all containers share. It takes the root and an image, which may be empty, and ends inside `env`, so that
each can add to the list.
*/}}
{{- define "latentsweep.container" -}}
{{- $image := index . 1 }}
{{- with index . 0 -}}
image: {{ $image | default (include "latentsweep.image" .) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
env:
  - {name: LATENTSWEEP_LOG_FORMAT, value: {{ .Values.logFormat }}}
  - name: LATENTSWEEP_TOKEN
    valueFrom:
      secretKeyRef: {name: {{ include "latentsweep.tokenSecret" . }}, key: token}
  {{- if .Values.tls.secret }}
  - {name: LATENTSWEEP_TLS_CA, value: /etc/latentsweep/ca/ca.crt}
  {{- end }}
{{- end }}
{{- end }}

{{/* Clients get the authority's certificate, and not the key beside it. */}}
{{- define "latentsweep.caVolume" -}}
{{- with .Values.tls.secret -}}
- name: ca
  secret:
    secretName: {{ quote . }}
    items: [{key: {{ quote $.Values.tls.caKey }}, path: ca.crt}]
{{- end }}
{{- end }}

{{- define "latentsweep.caMount" -}}
{{- if .Values.tls.secret -}}
- {name: ca, mountPath: /etc/latentsweep/ca, readOnly: true}
{{- end }}
{{- end }}

{{/* Bad input (2) will not get better, and an eviction (130) is nobody's fault. */}}
{{- define "latentsweep.podFailurePolicy" -}}
podFailurePolicy:
  rules:
    - action: Ignore
      onPodConditions: [{type: DisruptionTarget, status: "True"}]
    - action: Ignore
      onExitCodes: {operator: In, values: [130]}
    - action: FailJob
      onExitCodes: {operator: In, values: [2]}
{{- end }}
