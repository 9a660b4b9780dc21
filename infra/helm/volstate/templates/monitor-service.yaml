{{- if .Values.monitor.enabled }}
{{- $name := printf "%s-monitor" (include "volstate.name" .) }}
{{- $component := list $ "monitor" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "volstate.labels" $component | nindent 4 }}
spec:
  selector:
    {{- include "volstate.selector" $component | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- if .Values.monitor.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "volstate.labels" $component | nindent 4 }}
    {{- with .Values.monitor.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # The alerting rules expect job="volstate".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "volstate.selector" $component | nindent 6 }}
  endpoints:
    - port: http
      # `cluster` is the cluster that was watched, not the one that the monitor runs in.
      honorLabels: true
      authorization:
        credentials: {{ include "volstate.tokenSecret" . }}
{{- end }}
{{- end }}
