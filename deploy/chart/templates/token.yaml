{{- $name := include "latentsweep.name" . }}
{{- $token := include "latentsweep.storedToken" . }}
{{- if not .Values.token.secret }}
{{- $token = $token | default (randAlphaNum 48) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-token
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
data:
  token: {{ b64enc $token | quote }}
{{- end }}
{{- if and $token (or .Values.keda.enabled .Values.serviceMonitor.enabled) }}
---
# It opens only /metrics, so scrapers may send it in the clear.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-metrics
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
data:
  token: {{ print "latentsweep metrics " (trim $token) | sha256sum | b64enc | quote }}
{{- end }}
