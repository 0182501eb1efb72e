apiVersion: 1
providers:
  - { name: robopg, type: file, options: { path: /etc/grafana/provisioning/dashboards } }
