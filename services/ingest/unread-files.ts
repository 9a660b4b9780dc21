// The files of a capture that are left unread. The inspector's page does not send them either.

/** What captures hold that says nothing of volumes, or that must not be read. */
const IRRELEVANT = [
  /(?:^|\/)\.(?!\.?\/)/,
  /\.(?:html?|css|js|png|jpe?g|gif|svg|pdf|db|pcap|pprof|crt|key|pem)$/i,
  /(?:^|\/)(?:secrets|configmaps)(?:\/[^/]+)?\.(?:ya?ml|json)$/,
  /(?:^|\/)(?:services|deployments|daemonsets|replicasets|replication-controllers)\.(?:yaml|json)$/,
];
/** Where `oc adm inspect` and must-gather keep the objects of one API group. */
const API_GROUP =
  /(?:^|\/)(?:cluster-scoped-resources|namespaces\/[^/]+)\/(apps|batch|policy|[^/]+\.(?:io|com|org))\//;
const GROUPS_READ = ['storage.k8s.io', 'events.k8s.io'];

/** Whether to leave a file unread, by its path within a folder or an archive. */
export function cannotMatter(path: string): boolean {
  if (IRRELEVANT.some((pattern) => pattern.test(path))) return true;
  const group = path.endsWith('.yaml') ? API_GROUP.exec(path)?.[1] : undefined;
  return group !== undefined && !GROUPS_READ.includes(group);
}
