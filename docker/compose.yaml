# JupyterLab, a hub and any number of workers. From the repository's root:
#
#   docker compose -f docker/compose.yaml up --build --scale worker=4
#
# A notebook reaches the hub with &sweep.Settings{Hub: "hub"}.
name: gpusim

x-gpusim: &gpusim
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true

services:
  lab:
    <<: *gpusim
    depends_on: [hub]
    environment: [JUPYTER_TOKEN]
    ports: ["127.0.0.1:8888:8888"]
    volumes:
      - work:/home/gpusim/work
      - hub:/home/gpusim/.config/gpusim:ro

  # Its first start writes the credential into the volume, where the others read it.
  hub:
    <<: *gpusim
    command: [gpusim, hub, "--listen=0.0.0.0:4222"]
    restart: unless-stopped
    volumes:
      - hub:/home/gpusim/.config/gpusim

  worker:
    <<: *gpusim
    command: [gpusim, worker, hub]
    depends_on: [hub]
    restart: unless-stopped
    volumes:
      - hub:/home/gpusim/.config/gpusim:ro

volumes:
  work:
    name: gpusim-work
  hub:
