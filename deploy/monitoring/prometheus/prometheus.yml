# The alerts and the dashboard rely on the two job names.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: robopg-server
    static_configs:
      - targets: ["server:9464"] # the service in compose.yaml
  - job_name: robopg-driver
    static_configs:
      - targets: [] # the --metrics address of each driver
