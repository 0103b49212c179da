apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: api
          image: registry.example.com/api:3.1
          resources: {limits: {memory: 512Mi}}
        - name: proxy
          image: envoyproxy/envoy:v1.31.0
