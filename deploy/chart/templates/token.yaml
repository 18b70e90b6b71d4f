{{- if not .Values.token.secret }}
{{- $name := print (include "latentsweep.name" .) "-token" }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace $name | dig "data" "token" "" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
data:
  token: {{ $kept | default (randAlphaNum 48 | b64enc) | quote }}
{{- end }}
