version: 0.1
log:
  level: warn
storage:
  # The lab names the folder in a variable.
  filesystem: {}
  delete:
    enabled: true
http:
  addr: 127.0.0.1:5000
