# Syncs a connection every hour. Build and push the image from docker/, then:
#   kubectl create secret generic culvert-shop --from-env-file=shop.env   # SHOP_URL, WAREHOUSE_URL
#   kubectl apply -f cronjob.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: culvert-shop
data:
  culvert.yaml: |
    name: shop
    source: ${SHOP_URL}
    destination: ${WAREHOUSE_URL}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: culvert-shop
spec:
  schedule: "0 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      # Exit 2 is a wrong configuration, which no retry can mend.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [2]}
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: culvert
              image: registry.example.com/culvert:0.1.0
              args: [sync, /etc/culvert/culvert.yaml, --log-format, json]
              envFrom:
                - secretRef: {name: culvert-shop}
              # State lives in the destination, so the home can start empty.
              env:
                - {name: CULVERT_HOME, value: /tmp/culvert}
              resources:
                requests: {cpu: 500m, memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: connection, mountPath: /etc/culvert, readOnly: true}
                - {name: scratch, mountPath: /tmp}
          volumes:
            - name: connection
              configMap: {name: culvert-shop}
            - name: scratch
              emptyDir: {}
