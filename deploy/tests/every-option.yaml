# Turns on every option of the chart that can be on together.
image: {repository: registry.example.com/latentsweep, tag: "1", pullSecrets: [registry]}
token: {secret: token}
tls: {secret: certificate}
sqlite: {storageClass: fast}
postgresql: {secret: database, urlKey: uri, caKey: ca.crt}
campaign:
  file: "name = 'a'\n"
  files: {train.py: "import model\n", "my model/__init__.py": ""}
  settings: ["d=30,60"]
coordinator:
  address: "[::]"
  extraArgs: [--lease=30]
  nodeSelector: {pool: steady}
  podAnnotations: {example.com/evict: "false"}
workers:
  replicas: 100000
  resources: {requests: {cpu: 8}, limits: {cpu: null}}
  image: registry.example.com/trainer:3
  allowCommands: true
  env: [{name: DATA, value: /corpus}]
  volumes: [{name: corpus, persistentVolumeClaim: {claimName: corpus}}]
  volumeMounts: [{name: corpus, mountPath: /corpus, readOnly: true}]
  extraArgs: [--memory=512MiB]
  nodeSelector: {pool: spot}
  tolerations: [{key: spot, operator: Exists, effect: NoSchedule}]
  priorityClassName: low
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          preference: {matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}
gpuWorkers: {replicas: 2, runtimeClassName: nvidia, nodeSelector: {pool: cards}}
podSecurityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: keda}}}]
serviceMonitor: {enabled: true, labels: {release: prometheus}}
keda: {enabled: true}
