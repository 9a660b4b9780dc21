{{/* Short enough to take the longest suffix, "-collector", within 63 characters. */}}
{{- define "volstate.name" -}}
{{- ternary .Release.Name (printf "%s-volstate" .Release.Name) (contains "volstate" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{/* The templates below that name a component take (list $ "collector") or (list $ "monitor"). */}}
{{- define "volstate.selector" -}}
app.kubernetes.io/name: volstate
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "volstate.labels" -}}
{{ include "volstate.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end -}}

{{- define "volstate.podMetadata" -}}
{{- $root := first . -}}
labels:
  {{- include "volstate.labels" . | nindent 2 }}
annotations:
  checksum/config: {{ toYaml $root.Values.config | sha256sum | quote }}
  {{- with (get $root.Values (last .)).podAnnotations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{- define "volstate.podSettings" -}}
{{- $root := first . -}}
# Service links would add VOLSTATE_* variables, which is where settings are read from.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: {type: RuntimeDefault}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key, $value := pick (get $root.Values (last .)) "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "volstate.container" -}}
{{- $root := first . -}}
name: {{ last . }}
image: {{ printf "%s:%v" $root.Values.image.repository (default $root.Chart.AppVersion $root.Values.image.tag) | quote }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
resources: {{ toJson (get $root.Values (last .)).resources }}
{{- end -}}

{{/* Takes a dict from a variable's name to {name, key} of a Secret. */}}
{{- define "volstate.secretEnv" -}}
{{- range $variable, $secret := . }}
{{- if $secret.name }}
- name: {{ $variable }}
  valueFrom:
    secretKeyRef: {{ toJson (pick $secret "name" "key") }}
{{- end }}
{{- end }}
{{- end -}}

{{/* The token's {name, key}, as JSON. */}}
{{- define "volstate.tokenSecret" -}}
{{- $generated := dict "name" (printf "%s-token" (include "volstate.name" .)) "key" "token" -}}
{{- ternary $generated (pick .Values.secrets.httpToken "name" "key") (empty .Values.secrets.httpToken.name) | toJson -}}
{{- end -}}

{{- define "volstate.volumes" -}}
- name: config
  configMap: {name: {{ include "volstate.name" . }}}
- name: tmp
  emptyDir: {}
{{- with .Values.secrets.kafkaTls.name }}
- name: kafka-tls
  secret: {secretName: {{ quote . }}, defaultMode: 0440}
{{- end }}
{{- end -}}

{{- define "volstate.volumeMounts" -}}
- {name: config, mountPath: /etc/volstate, readOnly: true}
- {name: tmp, mountPath: /tmp}
{{- if .Values.secrets.kafkaTls.name }}
- {name: kafka-tls, mountPath: /etc/volstate-tls, readOnly: true}
{{- end }}
{{- end -}}
