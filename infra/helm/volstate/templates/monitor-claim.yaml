{{- $persistence := .Values.monitor.persistence }}
{{- if and .Values.monitor.enabled (not .Values.secrets.storeUrl.name) (not $persistence.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "volstate.name" . }}-monitor
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "volstate.labels" (list $ "monitor") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $persistence.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ $persistence.size | quote }}
{{- end }}
