# Copy to /etc/grafana/provisioning/dashboards/yarn.yaml.
apiVersion: 1

providers:
  - name: telegraf-yarn
    folder: YARN
    type: file
    options:
      path: /usr/share/telegraf-yarn/dashboards
