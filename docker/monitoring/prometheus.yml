global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: oblivium
    static_configs:
      - targets: ["a:9121", "b:9121", "c:9121"]
