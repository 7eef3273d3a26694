version: 0.1
log:
  level: warn
storage:
  # The lab names the folder and the address in variables.
  filesystem: {}
  delete:
    enabled: true
http: {}
