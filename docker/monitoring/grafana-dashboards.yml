apiVersion: 1
providers:
  - name: Oblivium
    type: file
    options:
      path: /etc/grafana/dashboards
