{{- if .Values.monitor.enabled }}
{{- $name := printf "%s-monitor" (include "volstate.name" .) }}
{{- $component := list $ "monitor" }}
{{- $secrets := .Values.secrets }}
{{- $isSqlite := empty $secrets.storeUrl.name }}
{{- $watchesCluster := eq (include "volstate.mode" .) "kube" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "volstate.labels" $component | nindent 4 }}
spec:
  replicas: {{ .Values.monitor.replicas }}
  # SQLite has one writer, and a new version may migrate a store that the old one cannot then use.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "volstate.selector" $component | nindent 6 }}
  template:
    metadata:
      {{- include "volstate.podMetadata" $component | nindent 6 }}
    spec:
      {{- if $watchesCluster }}
      serviceAccountName: {{ include "volstate.name" . }}-collector
      {{- else }}
      automountServiceAccountToken: false
      {{- end }}
      {{- include "volstate.podSettings" $component | nindent 6 }}
      containers:
        - {{- include "volstate.container" $component | nindent 10 }}
          args: [serve, {{ if $watchesCluster }}--kube, {{ end }}--config, /etc/volstate/volstate.yaml, --host, 0.0.0.0, --port, "8080"]
          env:
            {{- if $isSqlite }}
            # A store is tied to its input, so each mode has its own file.
            - {name: VOLSTATE_STORE_URL, value: /var/lib/volstate/{{ ternary "kube" "volstate" $watchesCluster }}.db}
            {{- end }}
            {{- include "volstate.secretEnv" (dict
              "VOLSTATE_HTTP_TOKEN" (include "volstate.tokenSecret" . | fromJson)
              "VOLSTATE_STORE_URL" $secrets.storeUrl
              "VOLSTATE_KAFKA_SASL_PASSWORD" $secrets.kafkaPassword
              "VOLSTATE_ALERTMANAGER_TOKEN" $secrets.alertmanagerToken
              "VOLSTATE_WEBHOOK_URL" $secrets.webhookUrl
              "VOLSTATE_WEBHOOK_TOKEN" $secrets.webhookToken) | nindent 12 }}
            {{- range .Values.monitor.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          # Ten minutes, for a migration of a large store.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          volumeMounts:
            {{- include "volstate.volumeMounts" $component | nindent 12 }}
            {{- if $isSqlite }}
            - {name: store, mountPath: /var/lib/volstate}
            {{- end }}
      volumes:
        {{- include "volstate.volumes" $component | nindent 8 }}
        {{- if $isSqlite }}
        - name: store
          persistentVolumeClaim:
            claimName: {{ default $name .Values.monitor.persistence.existingClaim | quote }}
        {{- end }}
{{- end }}
