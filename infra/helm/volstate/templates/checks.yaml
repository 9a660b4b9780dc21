{{- /* Refuses values that do not go together. It renders nothing. */}}
{{- $values := .Values }}
{{- $mode := include "volstate.mode" . }}
{{- if not (has $mode (list "kafka" "kube")) }}
{{- fail (printf "mode is %q: it must be kafka or kube" $mode) }}
{{- end }}
{{- $hasReplicas := and $values.monitor.enabled (gt (int $values.monitor.replicas) 1) }}

{{- if eq $mode "kube" }}
{{- if not $values.monitor.enabled }}
{{- fail "mode kube runs only the monitor, so it needs monitor.enabled: for a collector alone, use mode kafka" }}
{{- end }}
{{- if $hasReplicas }}
{{- fail "monitor.replicas above 1 needs mode kafka: in mode kube, only one monitor can write to the store" }}
{{- end }}
{{- /* kafka:9092 is the default, which every release has. */}}
{{- $brokers := dig "kafka" "brokers" list $values.config | default list }}
{{- range $key, $value := dict
  "config.kafka.brokers" (without $brokers "kafka:9092")
  "secrets.kafkaPassword" $values.secrets.kafkaPassword.name
  "secrets.kafkaTls" $values.secrets.kafkaTls.name }}
{{- if $value }}
{{- fail (printf "%s is set, but mode kube uses no Kafka: remove it, or use mode kafka" $key) }}
{{- end }}
{{- end }}
{{- range $key := list "env" "extraVolumes" "extraVolumeMounts" }}
{{- if get $values.collector $key }}
{{- fail (printf "collector.%s is set, but mode kube has no collector pod: move it to monitor.%s" $key $key) }}
{{- end }}
{{- end }}
{{- end }}

{{- if and $hasReplicas (not $values.secrets.storeUrl.name) }}
{{- fail "monitor.replicas above 1 needs PostgreSQL: name a Secret with its URL in secrets.storeUrl" }}
{{- end }}

{{- range $component := ternary (list "monitor") (list "collector" "monitor") (eq $mode "kube") }}
{{- if (get $values $component).enabled }}
{{- $reserved := list "config" "tmp" "kafka-tls" "store" }}
{{- $volumes := list }}
{{- range include "volstate.extras" (list $ $component "extraVolumes") | fromJsonArray }}
{{- if has .name (concat $reserved $volumes) }}
{{- fail (printf "extraVolumes: the name %q is taken in the %s's pod; the chart keeps %s for itself" .name $component (join ", " $reserved)) }}
{{- end }}
{{- $volumes = append $volumes .name }}
{{- end }}
{{- $unmounted := $volumes }}
{{- range include "volstate.extras" (list $ $component "extraVolumeMounts") | fromJsonArray }}
{{- if not (has .name $volumes) }}
{{- fail (printf "extraVolumeMounts: %q is not among the extraVolumes of the %s" .name $component) }}
{{- end }}
{{- $unmounted = without $unmounted .name }}
{{- end }}
{{- range $unmounted }}
{{- fail (printf "extraVolumes: %q is not among the extraVolumeMounts of the %s" . $component) }}
{{- end }}
{{- end }}
{{- end }}
