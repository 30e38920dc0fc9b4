# Required: the image that you built from deploy/Dockerfile, with its tag or digest.
image: ""
imagePullSecrets: []

# Required: qdrant://HOST:6334, or qdrants://HOST:6334 for TLS.
index: ""

# Required: an existing Secret with AMBIT_ADMIN_KEY and AMBIT_CATALOG (a postgres:// URL). All its keys become
# environment variables, so AMBIT_QDRANT_API_KEY belongs there too.
secret: ""

# An existing Secret of type kubernetes.io/tls. With it, Ambit serves TLS itself.
tlsSecret: ""

# The contents of Ambit's configuration file.
config: {}

# More environment variables. Each flag has one: {AMBIT_EMBEDDER: openai}.
env: {}

replicas: 2

service:
  type: ClusterIP
  port: 7070

resources:
  requests: {cpu: "1", memory: 1Gi}

# An existing ReadWriteMany claim to keep the local model in. Without it, each new pod downloads the model.
cacheClaim: ""

# For a CA file, or the folder of a source. Every replica must see the same files.
volumes: []
volumeMounts: []

podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "9090"
nodeSelector: {}
tolerations: []
