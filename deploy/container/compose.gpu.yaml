# Give it after compose.yaml. It needs the NVIDIA Container Toolkit.
services:
  server:
    image: robopg:gpu
    build: { target: gpu }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
