services:
  jobs:
    image: lab/busybox
    command: sh /app/jobs.sh
    init: true
    restart: unless-stopped
    environment:
      QUEUE: invoices
    volumes:
      - ./jobs.sh:/app/jobs.sh:ro
