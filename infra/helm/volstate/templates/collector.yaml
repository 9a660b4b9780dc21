{{- if and .Values.collector.enabled (eq (include "volstate.mode" .) "kafka") }}
{{- $name := printf "%s-collector" (include "volstate.name" .) }}
{{- $component := list $ "collector" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "volstate.labels" $component | nindent 4 }}
spec:
  # Two collectors of one cluster would interleave their lists.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "volstate.selector" $component | nindent 6 }}
  template:
    metadata:
      {{- include "volstate.podMetadata" $component | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "volstate.podSettings" $component | nindent 6 }}
      containers:
        - {{- include "volstate.container" $component | nindent 10 }}
          args: [collect, --config, /etc/volstate/volstate.yaml, --host, 0.0.0.0, --port, "8080"]
          env:
            {{- include "volstate.secretEnv" (dict "VOLSTATE_KAFKA_SASL_PASSWORD" .Values.secrets.kafkaPassword) | nindent 12 }}
            {{- range .Values.collector.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 24
          # It outlasts an outage of the API server or Kafka by itself, so those only make it unready.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          volumeMounts:
            {{- include "volstate.volumeMounts" $component | nindent 12 }}
      volumes:
        {{- include "volstate.volumes" $component | nindent 8 }}
{{- end }}
