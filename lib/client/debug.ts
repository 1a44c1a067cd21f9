// The `debug` contexts that are logged from TypeScript. The core logs the others.
import { LogLevel } from '../base/logs/log-level';
import { PACKAGE_VERSION } from '../base/version';
import { features } from '../binding/addon';
import { GLOBAL_SCOPE } from '../conf/properties/scope';
import type { Client } from './client';

/** Logs what a new producer is and how it was configured, if `debug` asks. */
export function logStart(client: Client): void {
  const { settings, explicit, defaultTopic } = client.conf;
  if (settings.debug === '') return;
  const contexts = settings.debug.split(',');
  const build = `rdkafka-shim ${PACKAGE_VERSION} on Node ${process.version}`;
  client.log(LogLevel.Debug, 'INIT', `${build}, with ${features().join(',')}`, 'generic');
  if (!contexts.includes('conf') && !contexts.includes('all')) return;
  const global = Object.entries(settings)
    .filter(([name]) => explicit.includes(name))
    .map(
      ([name, value]) => [name, GLOBAL_SCOPE.find(name)?.secret ? '[redacted]' : value] as const,
    );
  for (const [name, value] of [...global, ...Object.entries(defaultTopic.values.redacted())])
    client.log(LogLevel.Debug, 'CONF', `${name} = ${value}`, 'conf');
}
