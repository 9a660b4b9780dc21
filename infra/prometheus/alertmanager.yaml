# Routes volstate's alerts so that one cause is one page. Give the receiver on-call an integration.
route:
  receiver: on-call
  group_by: [alertname, cluster]
  routes:
    - matchers: ['incident != ""', 'severity = "info"']
      receiver: nobody
    - matchers: ['incident != ""']
      group_by: [cluster, incident]
      group_wait: 30s

receivers:
  - name: on-call
  - name: nobody
