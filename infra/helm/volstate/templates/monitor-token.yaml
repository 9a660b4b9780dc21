{{- if and .Values.monitor.enabled (not .Values.secrets.httpToken.name) }}
{{- $name := (include "volstate.tokenSecret" . | fromJson).name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "volstate.labels" (list $ "monitor") | nindent 4 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 40 | b64enc) (lookup "v1" "Secret" .Release.Namespace $name) | quote }}
{{- end }}
