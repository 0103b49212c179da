services:
  shop:
    image: registry.example.com/shop:4.2
    cpus: 4
    ports: ["443:8443"]
  admin:
    image: registry.example.com/admin:1.9
    cpus: 1
    ports: ["443:3000"]
  db:
    image: postgres:17
    cpus: 6
    ports: ["5432:5432"]
