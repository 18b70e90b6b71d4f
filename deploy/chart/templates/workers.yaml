{{- $name := include "latentsweep.name" . }}
{{- $workers := .Values.workers }}
{{- $isJob := eq $workers.kind "Job" }}
{{- if $isJob }}
{{- if and .Release.IsInstall (not (or .Values.campaign.file .Values.campaign.settings)) }}
{{- fail "a Job of workers would end before it had work: set campaign.file or campaign.settings" }}
{{- end }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job can be neither changed nor run again, so each revision has its own.
  name: {{ $name }}-worker-{{ .Release.Revision }}
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
spec:
  parallelism: {{ $workers.replicas }}
  backoffLimit: {{ $workers.job.backoffLimit }}
  {{- include "latentsweep.podFailurePolicy" . | nindent 2 }}
{{- else }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-worker
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
spec:
  {{- if not .Values.keda.enabled }}
  replicas: {{ $workers.replicas }}
  {{- end }}
  # Workers tend to fill their nodes, which leaves no room for a surge.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 50%}
  selector:
    matchLabels:
      {{- include "latentsweep.selector" . | nindent 6 }}
      app.kubernetes.io/component: worker
{{- end }}
  template:
    {{- include "latentsweep.pod" (list . "worker" $workers) | nindent 4 }}
      restartPolicy: {{ ternary "Never" "Always" $isJob }}
      terminationGracePeriodSeconds: {{ add $workers.drainSeconds 5 }}
      containers:
        # It has no probes: it opens no port, and exits by itself when a thread hangs.
        - name: worker
          {{- include "latentsweep.container" . | nindent 10 }}
            - {name: LATENTSWEEP_COORDINATOR, value: {{ include "latentsweep.url" . | quote }}}
            - name: LATENTSWEEP_HOST
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            {{- if and (dig "resources" "requests" "cpu" "" $workers) (not (dig "resources" "limits" "cpu" "" $workers)) }}
            # With no limit to read from its cgroup, it would take every CPU of the node.
            - name: LATENTSWEEP_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
            {{- end }}
          args:
            - worker
            - --drain={{ $workers.drainSeconds }}
            {{- if $isJob }}
            - --exit-when-idle={{ $workers.job.idleSeconds }}
            - --give-up-after={{ .Values.patienceSeconds }}
            {{- end }}
            {{- include "latentsweep.arguments" $workers.extraArgs | nindent 12 }}
          resources: {{- toYaml $workers.resources | nindent 12 }}
          {{- if .Values.tls.secret }}
          volumeMounts: {{- include "latentsweep.caMount" . | nindent 12 }}
      volumes: {{- include "latentsweep.caVolume" . | nindent 8 }}
          {{- end }}
