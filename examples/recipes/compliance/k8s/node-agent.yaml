apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-agent}
spec:
  selector: {matchLabels: {app: node-agent}}
  template:
    metadata: {labels: {app: node-agent}}
    spec:
      containers:
        - name: agent
          image: registry.example.com/agent:0.8
          resources: {limits: {memory: 128Mi}}
          securityContext: {privileged: true}
