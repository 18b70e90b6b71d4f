apiVersion: v1
kind: Service
metadata:
  name: {{ include "latentsweep.name" . }}
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "latentsweep.selector" . | nindent 4 }}
    app.kubernetes.io/component: coordinator
  ports: [{name: api, port: 7411, targetPort: api}]
