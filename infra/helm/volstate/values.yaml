# kafka: a collector publishes this cluster to Kafka, and the monitor reads it there.
# kube: the monitor watches this cluster itself, in one pod and with no Kafka.
mode: kafka

image:
  # Build it from infra/Dockerfile, push it where the cluster can pull it, and name it here.
  repository: volstate
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# volstate's config file, for both programs. It goes in a ConfigMap, so it may hold no secret.
config:
  # The name that the collector gives this cluster. Every cluster of a fleet needs its own.
  cluster: default
  # Left out in mode kube.
  kafka:
    brokers: [kafka:9092]
    topics: [volstate.records]
  alerts:
    # One alert and one webhook call for each incident, not for each of its findings.
    perIncident: true

# Keys of Secrets that already exist in the release's namespace. One without a name is not used.
secrets:
  kafkaPassword: { name: "", key: password }
  # Without one, the chart generates a token and keeps it across upgrades.
  httpToken: { name: "", key: token }
  # A postgres:// URL. Without one, the store is SQLite on a PersistentVolumeClaim.
  storeUrl: { name: "", key: url }
  alertmanagerToken: { name: "", key: token }
  webhookUrl: { name: "", key: url }
  webhookToken: { name: "", key: token }
  # Mounted whole at /etc/volstate-tls, for config.kafka.tls to name its files.
  kafkaTls: { name: "" }

# Volumes and their mounts for every pod, such as Secrets with certificates.
extraVolumes: []
extraVolumeMounts: []

# Laid over the pods' own. The user is the image's, and fsGroup is 1000; OpenShift assigns both.
podSecurityContext: {}

# Watches this cluster and publishes it to Kafka. One for each cluster, and none in mode kube.
collector:
  enabled: true
  resources:
    requests: { cpu: 50m, memory: 192Mi }
    limits: { memory: 1Gi }
  env: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Reconciles and alerts. One for each fleet.
monitor:
  enabled: true
  # More than one needs secrets.storeUrl, and mode kafka.
  replicas: 1
  persistence:
    size: 10Gi
    # The cluster's default when empty.
    storageClassName: ""
    existingClaim: ""
  # Needs the Prometheus Operator.
  serviceMonitor:
    enabled: false
    labels: {}
  resources:
    requests: { cpu: 200m, memory: 384Mi }
    limits: { memory: 2Gi }
  env: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
