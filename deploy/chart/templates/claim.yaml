{{- if not (or .Values.postgresql.secret .Values.sqlite.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "latentsweep.name" . }}-store
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
  # Outcomes outlive the release.
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.sqlite.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.sqlite.size }}}
{{- end }}
