# A coordinator and any number of workers on one machine. See docs/guide/containers.md.
name: latentsweep

x-service: &service
  image: latentsweep:0.1.0
  pull_policy: never
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-access: &access
  LATENTSWEEP_COORDINATOR: http://coordinator:7411
  LATENTSWEEP_TOKEN: ${LATENTSWEEP_TOKEN:?set it in the environment or in deploy/.env}

services:
  coordinator:
    <<: *service
    build: {context: .., dockerfile: deploy/Dockerfile}
    # The host's browser arrives from Docker's bridge, not from loopback, so it needs --insecure to send the token.
    # Workers and commands still encrypt. Before you publish the port beyond 127.0.0.1, take that flag out.
    command: [coordinator, --listen, "0.0.0.0:7411", --insecure]
    environment: *access
    ports: ["127.0.0.1:7411:7411"]
    # /tmp is on disk, since `gc` and `backup -` put a copy of the store there.
    volumes: ["store:/data", /tmp]
    healthcheck:
      test: [CMD, latentsweep, status]
      interval: 10s
      start_period: 1m

  worker:
    <<: *service
    command: [worker, --drain, "25"]
    environment:
      <<: *access
      LATENTSWEEP_THREADS: ${LATENTSWEEP_THREADS:-1}
      # Containers on one machine share its faults.
      LATENTSWEEP_HOST: compose
    stop_grace_period: 30s
    # This also stops the workers first, while the coordinator can still take their checkpoints.
    depends_on:
      coordinator: {condition: service_healthy}

volumes:
  store:
