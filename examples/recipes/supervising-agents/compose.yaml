services:
  api:
    image: registry.example.com/api:3.1
  db:
    image: postgres:17
  cache:
    image: redis:7
