{{- if .Values.keda.enabled }}
{{- $name := include "latentsweep.name" . }}
{{- $keda := .Values.keda }}
{{- if ne .Values.workers.kind "Deployment" }}{{ fail "keda.enabled needs workers.kind=Deployment" }}{{ end }}
{{- if gt (int $keda.minReplicas) (int $keda.maxReplicas) }}{{ fail "keda.minReplicas exceeds keda.maxReplicas" }}{{ end }}
{{- with .Values.token.secret }}
{{- $token := lookup "v1" "Secret" $.Release.Namespace . | dig "data" "token" "" | b64dec }}
{{- if ne $token (trim $token) }}
{{- fail (printf "the token in Secret %q has a newline or a space at an end, which KEDA would send; make it with --from-literal" .) }}
{{- end }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ $name }}
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
spec:
  secretTargetRef:
    - {parameter: token, name: {{ include "latentsweep.tokenSecret" . }}, key: token}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}-worker
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
spec:
  scaleTargetRef: {name: {{ $name }}-worker}
  minReplicaCount: {{ $keda.minReplicas }}
  maxReplicaCount: {{ $keda.maxReplicas }}
  cooldownPeriod: {{ $keda.cooldownSeconds }}
  triggers:
    # This scaler reads the coordinator itself, so no Prometheus is needed.
    - type: metrics-api
      metricType: AverageValue
      authenticationRef: {name: {{ $name }}}
      metadata:
        url: {{ include "latentsweep.url" . }}/metrics
        format: prometheus
        valueLocation: latentsweep_outstanding_trials
        targetValue: {{ quote $keda.trialsPerWorker }}
        authMode: bearer
{{- end }}
