sources:
  signups: {type: kafka, bootstrap_servers: "kafka:9092", group_id: logs, topics: [signups]}
  web: {type: http_server, address: "0.0.0.0:8080", decoding: {codec: json}}
transforms:
  scrub:
    type: remap
    inputs: [signups, web]
    source: |
      del(.email)
      del(.ip)
  errors:
    type: filter
    inputs: [scrub, web]
    condition: .level == "error"
sinks:
  archive: {type: file, inputs: [signups, web], path: /var/log/events.log, encoding: {codec: json}}
  datadog: {type: datadog_logs, inputs: [errors], default_api_key: "${DD_API_KEY}"}
