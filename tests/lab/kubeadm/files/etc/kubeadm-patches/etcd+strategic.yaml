# etcd 3.4 has no /livez and no /readyz.
spec:
  containers:
    - name: etcd
      livenessProbe: {httpGet: {path: /metrics}}
      readinessProbe: {httpGet: {path: /health}}
      startupProbe: {httpGet: {path: /health}}
