# Copy to /etc/grafana/provisioning/datasources/yarn.yaml, and set the address and databases of your InfluxDB.
# Keep the two uids: the alert rules name them. With one database for everything, give both the same dbName.
apiVersion: 1

datasources:
  - name: YARN
    uid: yarn
    type: influxdb
    access: proxy
    url: http://localhost:8086
    jsonData:
      dbName: yarn
      httpMode: POST
      # Telegraf's interval.
      timeInterval: 10s

  - name: YARN billing
    uid: yarn-billing
    type: influxdb
    access: proxy
    url: http://localhost:8086
    jsonData:
      dbName: yarn_billing
      httpMode: POST
