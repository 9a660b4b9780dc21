import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { kafkaSchema } from '../../schemas/deployment.js';
import { clusterNameSchema } from '../../schemas/watch-record.js';
import { printable } from '../program/terminal.js';
import { UserError } from '../program/user-error.js';
import { addToList, type ConfigOptions, loadConfig } from './config.js';
import { DEFAULT_STORE } from './replay.js';

async function runRemoveCluster(cluster: string, options: ConfigOptions): Promise<void> {
  const [issue] = clusterNameSchema.safeParse(cluster).error?.issues ?? [];
  if (issue) throw new UserError(`the cluster's name: ${issue.message}`);
  const config = loadConfig(options, ['kafka', 'store']);
  const { brokers, factsTopic } = config.kafka;
  const { checkRemoval, sendRemoval } = await import('../server/pipeline/remove-cluster.js');

  const location = config.store.url ?? (existsSync(DEFAULT_STORE) ? DEFAULT_STORE : undefined);
  if (location !== undefined) {
    const store = await (await import('../store/open.js')).openStoreReadOnly(location);
    await checkRemoval(store, cluster, factsTopic).finally(() => store.close());
  }
  if (brokers.length === 0) throw new UserError('remove-cluster needs --kafka BROKERS');
  const { KafkajsBroker } = await import('../kafka/kafkajs/broker.js');
  const log = (await import('../program/log.js')).createLog(config);
  // The client's own log would only repeat the error.
  log.level = 'silent';
  await sendRemoval(new KafkajsBroker(config.kafka, log), cluster, factsTopic);

  const lines = [`Wrote the removal of ${cluster} to ${factsTopic}, for serve to carry out.`];
  if (location === undefined) lines.push('The name was not checked, since no --store was given.');
  process.stdout.write(`${lines.map(printable).join('\n')}\n`);
}

export function registerRemoveCluster(program: Command): void {
  const { factsTopic } = kafkaSchema.parse({});
  program
    .command('remove-cluster')
    .description("end a shut-down cluster's findings, and drop its state")
    .argument('<name>', 'the cluster; stop its collector first, or it starts afresh')
    .option('--kafka <brokers>', 'HOST:PORT of one or more brokers, with commas', addToList)
    .option('--facts-topic <topic>', `the facts topic of serve (default: "${factsTopic}")`)
    .option(
      '--store <file|url>',
      `the store of serve, to check the name; it is not changed (default: ${DEFAULT_STORE}, if it exists)`,
    )
    .option('--config <file>', 'YAML file of settings')
    .action(runRemoveCluster);
}
