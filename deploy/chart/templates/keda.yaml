{{- if .Values.keda.enabled }}
{{- $name := include "latentsweep.name" . }}
{{- $keda := .Values.keda }}
{{- if ne .Values.workers.kind "Deployment" }}{{ fail "keda.enabled needs workers.kind=Deployment" }}{{ end }}
{{- if gt (int $keda.minReplicas) (int $keda.maxReplicas) }}{{ fail "keda.minReplicas exceeds keda.maxReplicas" }}{{ end }}
{{- $scraping := include "latentsweep.scraping" . | fromYaml }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ $name }}
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
spec:
  secretTargetRef:
    - {parameter: token, name: {{ quote $scraping.secret }}, key: token}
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
        url: {{ $scraping.scheme }}://{{ include "latentsweep.host" . }}:7411/metrics
        format: prometheus
        valueLocation: latentsweep_outstanding_trials
        targetValue: {{ quote $keda.trialsPerWorker }}
        authMode: bearer
        {{- if $scraping.isUnverified }}
        unsafeSsl: "true"
        {{- end }}
{{- end }}
