services:
  proxy:
    image: nginx:1.27
    depends_on: [web, api]
  web:
    build: ./web
    depends_on: [api]
  api:
    build: ./api
    depends_on:
      migrate: {condition: service_completed_successfully}
      cache: {condition: service_started}
  migrate:
    build: ./migrations
    depends_on: [db]
  db:
    image: postgres:17
  cache:
    image: redis:7
  docs:
    build: ./docs
