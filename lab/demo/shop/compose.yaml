services:
  app:
    image: lab/busybox
    command: sh /app/app.sh
    init: true
    restart: unless-stopped
    environment:
      DATABASE_URL: postgres://shop:${DB_PASSWORD}@db:5432/shop
    ports:
      - "8081:3000"
    volumes:
      - ./app.sh:/app/app.sh:ro
    depends_on:
      db:
        condition: service_healthy

  db:
    image: lab/busybox
    command: sh /app/db.sh
    init: true
    restart: unless-stopped
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: ${DB_PASSWORD}
    volumes:
      - ./db.sh:/app/db.sh:ro
      - data:/var/lib/db
    healthcheck:
      test: wget -q -O /dev/null http://127.0.0.1:5432/orders
      interval: 3s
      timeout: 2s

volumes:
  data:
