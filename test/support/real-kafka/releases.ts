// The brokers that tests can run against, and the choice among them.
const KAFKA_VERSIONS = ['4.4.0', '3.9.1', '2.8.2', '2.1.1', '0.11.0.3'];
const KFAKE = 'kfake';

/** Names the broker for this process and those that it starts. The newest Kafka by default. */
export const BROKER_VARIABLE = 'RDKAFKA_SHIM_TEST_RELEASE';

const nameOf = (version: string) => version.split('.', 2).join('.');

/** Kafka's releases, newest first, and then franz-go's independent broker. */
export const BROKER_NAMES = [...KAFKA_VERSIONS.map(nameOf), KFAKE];

export interface Release {
  readonly name: string;
  /** Kafka's full version; for kfake, that of the newest Kafka, which it imitates. */
  readonly version: string;
  readonly isKfake: boolean;
  /** Whether it has what Kafka gained in a release such as `2.5`. */
  isAtLeast(name: string): boolean;
}

/** Throws for a name that is not in `BROKER_NAMES`. */
export function releaseNamed(name: string): Release {
  if (!BROKER_NAMES.includes(name))
    throw new Error(`The broker must be one of ${BROKER_NAMES.join(', ')}, not "${name}"`);
  const version = KAFKA_VERSIONS.find((one) => nameOf(one) === name) ?? KAFKA_VERSIONS[0];
  const isAtLeast = (least: string) => version.localeCompare(least, 'en', { numeric: true }) >= 0;
  return { name, version, isKfake: name === KFAKE, isAtLeast };
}

/** The one that `BROKER_VARIABLE` names. */
export function chosenRelease(): Release {
  return releaseNamed(process.env[BROKER_VARIABLE] || BROKER_NAMES[0]);
}

/** KRaft is older, but can create SCRAM users only from 3.5. */
export function needsZooKeeper(release: Release): boolean {
  return !release.isAtLeast('3.5');
}
