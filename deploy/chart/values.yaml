# docs/guide/kubernetes.md explains these by topic.

image:
  repository: latentsweep
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# text or json.
logFormat: text

token:
  # A Secret with the key `token`, of 32 characters or more. Without one, a token is generated, and kept across upgrades.
  secret: ""

tls:
  # A kubernetes.io/tls Secret whose certificate names SERVICE.NAMESPACE.svc. Without one, the key is derived from the token.
  secret: ""
  # The key in that Secret of the certificate that clients trust.
  caKey: ca.crt

# The store, unless postgresql.secret is set.
sqlite:
  # Checkpoints take up to 8 GiB of it.
  size: 16Gi
  # Choose block storage, not a network file system. The default is the cluster's.
  storageClass: ""
  # A claim of your own, in place of the one that the chart makes.
  existingClaim: ""

postgresql:
  # A Secret that holds a postgres:// URL.
  secret: ""
  urlKey: url
  # The key in that Secret of the authority for sslmode=verify-full. The image trusts none by itself.
  caKey: ""

# Submitted at install, and again by an upgrade that changes it or the image.
campaign:
  # The text of a campaign file: --set-file campaign.file=examples/quick.toml
  file: ""
  # The files of a trainer of your own, by their paths from the campaign file:
  # --set-file 'campaign.files.train\.py=train.py'
  files: {}
  # Such as ["name=noise", "delta=0.1,0.2"], with or without a file.
  settings: []

coordinator:
  # "[::]" on an IPv6 cluster.
  address: 0.0.0.0
  # Such as ["--checkpoint-interval=30"].
  extraArgs: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  podAnnotations: {}

workers:
  # A Deployment stays. A Job ends with the work, and each upgrade starts a new one.
  kind: Deployment
  replicas: 1
  # A pod runs a thread for each CPU of its limit or, with no limit, of its request.
  resources:
    limits: {cpu: 1, memory: 1Gi}
  # The time to save running trials on eviction. The pod's grace period is 5 s longer.
  drainSeconds: 25
  job:
    # How long there must have been no work.
    idleSeconds: 60
    # Crashes before the Job fails. Evictions do not count.
    backoffLimit: 20
  # An image of your own with latentsweep on its PATH, such as "registry.example.com/trainer:3".
  image: ""
  # Lets workers run campaigns with trainer = "command". Whoever has the token can then run anything in these pods.
  allowCommands: false
  # For your trainer, as in a pod's spec.
  env: []
  volumes: []
  volumeMounts: []
  extraArgs: []
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  podAnnotations: {}

# Workers with NVIDIA cards, beside the others. They take kind, drainSeconds, job, allowCommands, env, volumes
# and volumeMounts from `workers`.
gpuWorkers:
  replicas: 0
  # The default is workers.image, or else `image` with "-gpu" after its tag, from deploy/Dockerfile.dynamic.
  image: ""
  resources:
    # `nvidia.com/gpu: 1` is added, unless a limit names another count, or a slice such as nvidia.com/mig-1g.10gb.
    limits: {cpu: 2, memory: 8Gi}
  # Such as "nvidia", where that runtime is not the nodes' default.
  runtimeClassName: ""
  extraArgs: []
  nodeSelector: {}
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
  affinity: {}
  priorityClassName: ""
  podAnnotations: {}

# How long a Job waits for a coordinator that is out of reach.
patienceSeconds: 1800

# Set these to null where the platform assigns them, as OpenShift does.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532

networkPolicy:
  # Lets only the release's own pods reach the coordinator, and nothing reach the others.
  enabled: false
  # Further peers, such as Prometheus and KEDA.
  from: []

serviceMonitor:
  enabled: false
  interval: 30s
  # The labels by which your Prometheus selects monitors.
  labels: {}

keda:
  # Scales the Deployment by pending and running trials, in place of workers.replicas. Needs KEDA 2.14.
  enabled: false
  minReplicas: 0
  maxReplicas: 20
  # At least a pod's threads.
  trialsPerWorker: 4
  # How long there must have been no work before the last worker goes.
  cooldownSeconds: 120
