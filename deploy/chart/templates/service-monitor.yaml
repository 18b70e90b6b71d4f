{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "latentsweep.name" . }}
  labels: {{- include "latentsweep.labels" . | fromYaml | merge (dict) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "latentsweep.selector" . | nindent 6 }}
  endpoints:
    - port: api
      path: /metrics
      scheme: {{ include "latentsweep.scheme" . }}
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials: {name: {{ include "latentsweep.tokenSecret" . }}, key: token}
      {{- with .Values.tls.secret }}
      tlsConfig:
        serverName: {{ include "latentsweep.host" $ }}
        ca:
          secret: {name: {{ quote . }}, key: {{ quote $.Values.tls.caKey }}}
      {{- end }}
{{- end }}
