// Feature levels. Their requests exist only in the flexible format, where a short length is one
// byte that holds one more, and the header and each struct end with a count of tagged fields.
import { int16, int32, int8, request } from './request';
import { waitUntil } from './wait';

const API_VERSIONS = { key: 18, version: 3 };
const UPDATE_FEATURES = { key: 57, version: 1 };

const [UPGRADE, SAFE_DOWNGRADE] = [int8(1), int8(2)];
const FALSE = int8(0);
const NO_TAGS = int8(0);
const length = (count: number) => int8(count + 1);
const shortString = (text: string) => Buffer.concat([length(text.length), Buffer.from(text)]);

async function hasLevel(address: string, feature: string, level: number): Promise<boolean> {
  const software = [shortString('test-admin'), shortString('1')];
  const reply = await request(address, API_VERSIONS, [NO_TAGS, ...software, NO_TAGS]);
  // The level in force is given as a range from itself to itself.
  return reply.includes(Buffer.concat([shortString(feature), int16(level), int16(level)]));
}

/** Raises or lowers a feature's level, and resolves once each of these brokers tells clients so. */
export async function setFeature(addresses: string[], feature: string, level: number) {
  if (!(await hasLevel(addresses[0], feature, level))) {
    // A request is either an upgrade or a downgrade, and Kafka refuses the one that does not fit.
    for (const direction of [UPGRADE, SAFE_DOWNGRADE]) {
      const update = [shortString(feature), int16(level), direction, NO_TAGS];
      const fields = [NO_TAGS, int32(30_000), length(1), ...update, FALSE, NO_TAGS];
      await request(addresses[0], UPDATE_FEATURES, fields);
    }
  }
  for (const address of addresses) {
    await waitUntil(`${address} has ${feature} ${level}`, () => hasLevel(address, feature, level));
  }
}
