{{- define "latentsweep.submitSpec" -}}
{{- include "latentsweep.podFailurePolicy" . }}
template:
  {{- /* Placed as the coordinator is, so that it does not queue behind the workers. */}}
  {{- include "latentsweep.pod" (list . "submit" .Values.coordinator) | nindent 2 }}
    restartPolicy: Never
    containers:
      - name: submit
        {{- include "latentsweep.container" (list . "") | nindent 8 }}
          - {name: LATENTSWEEP_COORDINATOR, value: {{ include "latentsweep.url" . | quote }}}
        args:
          - submit
          - --give-up-after={{ .Values.patienceSeconds }}
          {{- if .Values.campaign.file }}
          - /etc/latentsweep/campaign/campaign.toml
          {{- end }}
          {{- include "latentsweep.arguments" .Values.campaign.settings | nindent 10 }}
        resources:
          requests: {cpu: 10m, memory: 32Mi}
        volumeMounts:
          {{- if .Values.campaign.files }}
          # One at a time, so that they are plain files under their own paths, and not a ConfigMap's links.
          - {name: campaign, mountPath: /etc/latentsweep/campaign/campaign.toml, subPath: campaign.toml, readOnly: true}
          {{- range $path, $_ := .Values.campaign.files }}
          - {name: campaign, mountPath: {{ print "/etc/latentsweep/campaign/" $path | quote }}, subPath: {{ sha256sum $path | quote }}, readOnly: true}
          {{- end }}
          {{- else }}
          - {name: campaign, mountPath: /etc/latentsweep/campaign, readOnly: true}
          {{- end }}
          {{- include "latentsweep.caMount" . | nindent 10 }}
    volumes:
      - name: campaign
        configMap: {name: {{ include "latentsweep.name" . }}-campaign}
      {{- include "latentsweep.caVolume" . | nindent 6 }}
{{- end }}

{{- if and .Values.campaign.files (not .Values.campaign.file) }}{{ fail "campaign.files needs campaign.file" }}{{ end }}
{{- if or .Values.campaign.file .Values.campaign.settings }}
{{- $spec := include "latentsweep.submitSpec" . }}
{{- $contents := .Values.campaign.file }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "latentsweep.name" . }}-campaign
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
# Binary, so that the file arrives byte for byte.
binaryData:
  campaign.toml: {{ b64enc .Values.campaign.file | quote }}
  {{- range $path, $text := .Values.campaign.files }}
  {{- $contents = print $contents (sha256sum $text) }}
  {{ sha256sum $path | quote }}: {{ b64enc $text | quote }}
  {{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # Named for its contents, so that scaling the workers does not revive a cancelled campaign.
  name: {{ include "latentsweep.name" . }}-submit-{{ print $spec $contents | sha256sum | trunc 8 }}
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
spec: {{- $spec | nindent 2 }}
{{- end }}
