{{- $config := .Values.config }}
{{- $secrets := dict
  "kafka.sasl.password" (dig "kafka" "sasl" "password" "" $config)
  "kafka.sasl.oauth.clientSecret" (dig "kafka" "sasl" "oauth" "clientSecret" "" $config)
  "http.token" (dig "http" "token" "" $config)
  "store.url" (dig "store" "url" "" $config)
  "alertmanager.token" (dig "alertmanager" "token" "" $config)
  "webhook.token" (dig "webhook" "token" "" $config) }}
{{- range $key, $value := $secrets }}
{{- if $value }}
{{- fail (printf "config.%s would be readable in a ConfigMap: put it in a Secret, and name that under secrets" $key) }}
{{- end }}
{{- end }}
{{- if eq (include "volstate.mode" .) "kube" }}
{{- $config = omit $config "kafka" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "volstate.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "volstate.labels" (list $ "config") | nindent 4 }}
data:
  volstate.yaml: |
    {{- toYaml $config | nindent 4 }}
