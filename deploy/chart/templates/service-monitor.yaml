{{- if .Values.serviceMonitor.enabled }}
{{- $scraping := include "latentsweep.scraping" . | fromYaml }}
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
      scheme: {{ $scraping.scheme }}
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials: {name: {{ quote $scraping.secret }}, key: token}
      {{- if $scraping.isUnverified }}
      tlsConfig: {insecureSkipVerify: true}
      {{- end }}
      {{- with .Values.tls.secret }}
      tlsConfig:
        serverName: {{ include "latentsweep.host" $ }}
        ca:
          secret: {name: {{ quote . }}, key: {{ quote $.Values.tls.caKey }}}
      {{- end }}
{{- end }}
