import type { KubeConfig } from '@kubernetes/client-node';
import type { Config } from '../../schemas/config.js';
import { cannotRead, UserError } from '../program/user-error.js';

/** The context that the client makes up, for localhost:8080, when it finds no config at all. */
const MADE_UP_CONTEXT = 'loaded-context';

/** The named kubeconfig, else $KUBECONFIG, else ~/.kube/config, else the pod's service account. */
export async function loadKubeconfig(settings: Config['kube']): Promise<KubeConfig> {
  // The client takes half a second to import, which no other command should pay.
  const { KubeConfig } = await import('@kubernetes/client-node');
  const kubeconfig = new KubeConfig();
  try {
    if (settings.kubeconfig === undefined) kubeconfig.loadFromDefault();
    else kubeconfig.loadFromFile(settings.kubeconfig);
  } catch (error) {
    // Past its first line, a YAML error quotes the file, which holds credentials.
    const [reason] = String(error instanceof Error ? error.message : error).split('\n');
    const path = settings.kubeconfig ?? (process.env.KUBECONFIG || '~/.kube/config');
    throw cannotRead(path, error instanceof TypeError ? 'it is not a kubeconfig' : reason);
  }
  if (kubeconfig.getCurrentContext() === MADE_UP_CONTEXT && settings.kubeconfig === undefined) {
    throw new UserError('found no kubeconfig: give --kubeconfig FILE, or set KUBECONFIG');
  }
  const context = settings.context ?? kubeconfig.getCurrentContext();
  if (!kubeconfig.getContextObject(context)) {
    const problem = context ? `no context "${context}"` : 'no current context';
    const names = kubeconfig.getContexts().map(({ name }) => name);
    const choice = names.length > 0 ? `; give --context with one of: ${names.join(', ')}` : '';
    throw new UserError(`the kubeconfig has ${problem}${choice}`);
  }
  kubeconfig.setCurrentContext(context);
  if (!URL.canParse(kubeconfig.getCurrentCluster()?.server ?? '')) {
    throw new UserError(`the kubeconfig's context "${context}" names no cluster with a server URL`);
  }
  return kubeconfig;
}
