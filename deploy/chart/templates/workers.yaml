{{/* Takes the root, a component's name, its values, and its resources as YAML. */}}
{{- define "latentsweep.workerTemplate" -}}
{{- $root := index . 0 }}{{ $component := index . 1 }}{{ $workers := index . 2 }}
{{- $isJob := eq $workers.kind "Job" }}
{{- $needsScratch := or $workers.allowCommands (eq $component "gpu-worker") }}
{{- include "latentsweep.pod" (list $root $component $workers) }}
  restartPolicy: {{ ternary "Never" "Always" $isJob }}
  terminationGracePeriodSeconds: {{ add $workers.drainSeconds 5 }}
  {{- if $workers.allowCommands }}
  # The pod's own first process then reaps what a trainer leaves behind.
  shareProcessNamespace: true
  {{- end }}
  containers:
    # It has no probes: it opens no port, and exits by itself when a thread hangs.
    - name: worker
      {{- with $workers.image }}
      # An image of the user's may have an entry point of its own.
      command: [latentsweep]
      {{- end }}
      {{- include "latentsweep.container" (list $root $workers.image) | nindent 6 }}
        - {name: LATENTSWEEP_COORDINATOR, value: {{ include "latentsweep.url" $root | quote }}}
        - name: LATENTSWEEP_HOST
          valueFrom:
            fieldRef: {fieldPath: spec.nodeName}
        {{- if and (dig "resources" "requests" "cpu" "" $workers) (not (dig "resources" "limits" "cpu" "" $workers)) }}
        # With no limit to read from its cgroup, it would take every CPU of the node.
        - name: LATENTSWEEP_THREADS
          valueFrom:
            resourceFieldRef: {resource: requests.cpu}
        {{- end }}
        {{- if and $workers.image (ne $component "gpu-worker") }}
        # Images built on CUDA ask for every card of the node, and this pod was given none.
        - {name: NVIDIA_VISIBLE_DEVICES, value: void}
        {{- end }}
        {{- if eq $component "gpu-worker" }}
        # A pod that cannot reach its card fails, rather than train on its CPU alone.
        - {name: LATENTSWEEP_GPUS, value: all}
        {{- end }}
        {{- if $needsScratch }}
        - {name: HOME, value: /tmp}
        - {name: USER, value: latentsweep}
        {{- end }}
        {{- with $workers.env }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      args:
        - worker
        - --drain={{ $workers.drainSeconds }}
        {{- if $isJob }}
        - --exit-when-idle={{ $workers.job.idleSeconds }}
        - --give-up-after={{ $root.Values.patienceSeconds }}
        {{- end }}
        {{- if $workers.allowCommands }}
        - --allow-commands
        {{- end }}
        {{- include "latentsweep.arguments" $workers.extraArgs | nindent 8 }}
      resources: {{- index . 3 | nindent 8 }}
      {{- if or $root.Values.tls.secret $needsScratch $workers.volumes }}
      volumeMounts: {{- include "latentsweep.caMount" $root | nindent 8 }}
        {{- if $needsScratch }}
        - {name: tmp, mountPath: /tmp}
        - {name: shared-memory, mountPath: /dev/shm}
        {{- end }}
        {{- with $workers.volumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes: {{- include "latentsweep.caVolume" $root | nindent 4 }}
    {{- if $needsScratch }}
    - {name: tmp, emptyDir: {}}
    # PyTorch's data loaders need more than a container's usual 64 MB.
    - {name: shared-memory, emptyDir: {medium: Memory}}
    {{- end }}
    {{- with $workers.volumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
      {{- end }}
{{- end }}

{{/* A Deployment or a Job of workers. It takes the same list. */}}
{{- define "latentsweep.workers" -}}
{{- $root := index . 0 }}{{ $component := index . 1 }}{{ $workers := index . 2 }}
{{- $name := include "latentsweep.name" $root }}
{{- $template := include "latentsweep.workerTemplate" . }}
{{- if eq $workers.kind "Job" }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job can be neither changed nor run again, so each revision has its own. Under Argo CD the revision is
  # always 1, so the name also follows what the Job holds and the campaign that it is for.
  {{- $identity := list $root.Release.Revision $template $workers.replicas $workers.job $root.Values.campaign }}
  name: {{ $name }}-{{ trimSuffix "-worker" $component }}-{{ toJson $identity | sha256sum | trunc 8 }}
  labels: {{- include "latentsweep.labels" $root | nindent 4 }}
spec:
  parallelism: {{ $workers.replicas }}
  backoffLimit: {{ $workers.job.backoffLimit }}
  {{- include "latentsweep.podFailurePolicy" $root | nindent 2 }}
{{- else }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $component }}
  labels: {{- include "latentsweep.labels" $root | nindent 4 }}
spec:
  {{- if not (and $root.Values.keda.enabled (eq $component "worker")) }}
  replicas: {{ $workers.replicas }}
  {{- end }}
  # Workers tend to fill their nodes, which leaves no room for a surge.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 50%}
  selector:
    matchLabels:
      {{- include "latentsweep.selector" $root | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
{{- end }}
  template:
    {{- $template | nindent 4 }}
{{- end }}

{{- $workers := .Values.workers }}
{{- $gpuWorkers := .Values.gpuWorkers | default dict }}
{{- if and (eq $workers.kind "Job") .Release.IsInstall (not (or .Values.campaign.file .Values.campaign.settings)) }}
{{- fail "a Job of workers would end before it had work: set campaign.file or campaign.settings" }}
{{- end }}
{{- if and $workers.allowCommands (not $workers.image) $workers.replicas }}
{{- fail "workers.allowCommands needs workers.image, since latentsweep's own image can run nothing else" }}
{{- end }}
{{- $resources := include "latentsweep.resources" (list "workers" $workers.resources "limits" (dict "cpu" "1" "memory" "1Gi")) }}
{{- include "latentsweep.workers" (list . "worker" $workers $resources) }}

{{- if $gpuWorkers.replicas }}
{{- if not (dig "resources" "limits" "" $gpuWorkers) }}
{{- fail "gpuWorkers.resources.limits is missing. After an upgrade of the chart, use --reset-then-reuse-values" }}
{{- end }}
{{- $shared := pick $workers "kind" "drainSeconds" "job" "allowCommands" "env" "volumes" "volumeMounts" }}
{{- $image := $gpuWorkers.image | default $workers.image | default (print (include "latentsweep.image" .) "-gpu") }}
{{- $withCard := include "latentsweep.withCard" $gpuWorkers.resources | fromYaml }}
{{- $resources := include "latentsweep.resources" (list "gpuWorkers" $withCard "limits" (dict "cpu" "2" "memory" "8Gi")) }}
---
{{- include "latentsweep.workers" (list . "gpu-worker" (merge (dict "image" $image) $shared $gpuWorkers) $resources) }}
{{- end }}
