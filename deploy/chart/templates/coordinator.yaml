{{- $name := include "latentsweep.name" . }}
{{- $scheme := include "latentsweep.scheme" . | upper }}
{{- $postgresql := .Values.postgresql }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-coordinator
  labels: {{- include "latentsweep.labels" . | nindent 4 }}
spec:
  replicas: 1
  # A rolling update would wait for the new pod to be ready, and the new pod for the old one's lock.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "latentsweep.selector" . | nindent 6 }}
      app.kubernetes.io/component: coordinator
  template:
    {{- include "latentsweep.pod" (list . "coordinator" .Values.coordinator) | nindent 4 }}
      containers:
        - name: coordinator
          {{- include "latentsweep.container" (list . "") | nindent 10 }}
            - name: LATENTSWEEP_STORE
              {{- if $postgresql.secret }}
              valueFrom:
                secretKeyRef: {name: {{ quote $postgresql.secret }}, key: {{ quote $postgresql.urlKey }}}
              {{- else }}
              value: /data/latentsweep.db
              {{- end }}
            {{- if $postgresql.caKey }}
            - {name: PGSSLROOTCERT, value: /etc/latentsweep/postgresql/ca.crt}
            {{- end }}
            # For commands under `kubectl exec`. A certificate holds for the Service's name alone.
            - name: LATENTSWEEP_COORDINATOR
              value: {{ if .Values.tls.secret }}{{ include "latentsweep.url" . }}{{ else }}http://localhost:7411{{ end }}
          args:
            - coordinator
            - --listen={{ .Values.coordinator.address }}:7411
            {{- if .Values.tls.secret }}
            - --tls-cert=/etc/latentsweep/tls/tls.crt
            - --tls-key=/etc/latentsweep/tls/tls.key
            {{- end }}
            {{- include "latentsweep.arguments" .Values.coordinator.extraArgs | nindent 12 }}
          ports: [{name: api, containerPort: 7411}]
          # A large store is checked before anything is served.
          startupProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 1
            failureThreshold: 600
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 5
          resources: {{- include "latentsweep.resources" (list "coordinator" .Values.coordinator.resources "requests" (dict "cpu" "100m" "memory" "256Mi")) | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if not $postgresql.secret }}
            - {name: store, mountPath: /data}
            {{- end }}
            {{- if $postgresql.caKey }}
            - {name: postgresql, mountPath: /etc/latentsweep/postgresql, readOnly: true}
            {{- end }}
            {{- if .Values.tls.secret }}
            - {name: tls, mountPath: /etc/latentsweep/tls, readOnly: true}
            {{- include "latentsweep.caMount" . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if not $postgresql.secret }}
        - name: store
          persistentVolumeClaim: {claimName: {{ .Values.sqlite.existingClaim | default (print $name "-store") | quote }}}
        {{- end }}
        {{- if $postgresql.caKey }}
        - name: postgresql
          secret:
            secretName: {{ required "postgresql.caKey needs postgresql.secret" $postgresql.secret | quote }}
            items: [{key: {{ quote $postgresql.caKey }}, path: ca.crt}]
        {{- end }}
        {{- if .Values.tls.secret }}
        - name: tls
          secret: {secretName: {{ quote .Values.tls.secret }}}
        {{- include "latentsweep.caVolume" . | nindent 8 }}
        {{- end }}
