{{/* Short enough to take the longest suffix, "-collector", within 63 characters. */}}
{{- define "volstate.name" -}}
{{- ternary .Release.Name (printf "%s-volstate" .Release.Name) (contains "volstate" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{/* `helm upgrade --reuse-values` leaves out the defaults that a release's own chart did not have. */}}
{{- define "volstate.mode" -}}
{{- .Values.mode | default "kafka" -}}
{{- end -}}

{{/*
The image names the user. fsGroup lets that user write to a new volume. OpenShift assigns both from
the namespace's range, and refuses a pod that asks for others.
*/}}
{{- define "volstate.podSecurityContext" -}}
{{- $context := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") -}}
{{- if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") -}}
{{- $_ := set $context "fsGroup" 1000 -}}
{{- end -}}
{{- range $key, $value := .Values.podSecurityContext -}}
{{- $_ := set $context $key $value -}}
{{- end -}}
{{- toJson $context -}}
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
securityContext: {{ include "volstate.podSecurityContext" $root }}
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

{{/* Takes (list $ COMPONENT KEY). Gives the shared list and the component's own as one, in JSON. */}}
{{- define "volstate.extras" -}}
{{- $values := (first .).Values -}}
{{- $own := get $values (index . 1) -}}
{{- concat (get $values (last .) | default list) (get $own (last .) | default list) | default list | toJson -}}
{{- end -}}

{{- define "volstate.volumes" -}}
{{- $root := first . -}}
- name: config
  configMap: {name: {{ include "volstate.name" $root }}}
- name: tmp
  emptyDir: {}
{{- with $root.Values.secrets.kafkaTls.name }}
- name: kafka-tls
  secret: {secretName: {{ quote . }}}
{{- end }}
{{- range include "volstate.extras" (append . "extraVolumes") | fromJsonArray }}
- {{ toJson . }}
{{- end }}
{{- end -}}

{{- define "volstate.volumeMounts" -}}
- {name: config, mountPath: /etc/volstate, readOnly: true}
- {name: tmp, mountPath: /tmp}
{{- if (first .).Values.secrets.kafkaTls.name }}
- {name: kafka-tls, mountPath: /etc/volstate-tls, readOnly: true}
{{- end }}
{{- range include "volstate.extras" (append . "extraVolumeMounts") | fromJsonArray }}
- {{ toJson . }}
{{- end }}
{{- end -}}
