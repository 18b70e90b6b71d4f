{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "latentsweep.name" . }}
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "latentsweep.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    # Only the coordinator has a port of this name.
    - ports: [{port: api}]
      from:
        - podSelector:
            matchLabels: {{- include "latentsweep.selector" . | nindent 14 }}
        {{- with .Values.networkPolicy.from }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
