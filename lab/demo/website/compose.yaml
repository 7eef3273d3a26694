services:
  web:
    image: lab/busybox
    command: httpd -f -vv -p 80 -h /srv/www
    init: true
    restart: unless-stopped
    ports:
      - "8080:80"
    volumes:
      - ./public:/srv/www:ro
    healthcheck:
      test: wget -q -O /dev/null http://127.0.0.1/
      interval: 5s
      timeout: 2s
