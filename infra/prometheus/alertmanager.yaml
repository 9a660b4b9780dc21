# Routes volstate's findings so that one dead node is one page. Give the receiver an integration.
route:
  receiver: on-call
  group_by: [alertname, cluster]
  routes:
    - matchers: ['finding_id != ""', 'culprit_node != ""']
      group_by: [cluster, culprit_node]
      group_wait: 30s

receivers:
  - name: on-call
