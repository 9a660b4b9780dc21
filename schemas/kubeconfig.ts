// The parts of a kubeconfig, and of a credential plugin's answer, that volstate reads.
import { z } from 'zod';

/** kubectl takes null and the empty string for a key that is not there. */
const text = z
  .string()
  .nullish()
  .transform((value) => value || undefined)
  .optional();
const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const clusterSchema = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'tls-server-name': text,
  'proxy-url': text,
  extensions: listOf(z.object({ name: text, extension: z.unknown().optional() })),
});
export type KubeCluster = z.output<typeof clusterSchema>;

const execSchema = z.object({
  apiVersion: text,
  command: z.string().min(1),
  args: listOf(z.coerce.string()),
  env: listOf(z.object({ name: z.string(), value: z.coerce.string().nullish() })),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: z.boolean().nullish(),
});
export type ExecConfig = z.output<typeof execSchema>;

const userSchema = z.object({
  token: text,
  tokenFile: text,
  /** Not kubectl's, but the JavaScript client's name for it. */
  'token-file': text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': listOf(z.string()),
  'auth-provider': z.looseObject({}).nullish(),
  exec: execSchema.nullish(),
});
export type KubeUser = z.output<typeof userSchema>;
export const NO_USER: KubeUser = userSchema.parse({});

export const kubeconfigSchema = z.object({
  'current-context': text,
  contexts: listOf(
    z.object({
      name: text,
      context: z.object({ cluster: text, user: text, namespace: text }).nullish(),
    }),
  ),
  clusters: listOf(z.object({ name: text, cluster: clusterSchema.nullish() })),
  users: listOf(z.object({ name: text, user: userSchema.nullish() })),
});
export type Kubeconfig = z.output<typeof kubeconfigSchema>;

export const execCredentialSchema = z.object({
  status: z
    .object({
      token: text,
      clientCertificateData: text,
      clientKeyData: text,
      expirationTimestamp: text,
    })
    .refine((status) => status.token ?? (status.clientCertificateData && status.clientKeyData)),
});
export type ExecCredential = z.output<typeof execCredentialSchema>['status'];
