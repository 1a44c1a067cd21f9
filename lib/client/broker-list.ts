/** Where a broker listens. */
export interface BrokerAddress {
  readonly host: string;
  readonly port: number;
}

const DEFAULT_PORT = 9092;
const HOST_LENGTH_MAX = 255;
// A URL's path means nothing to a broker.
const ENTRY =
  /^(?:(?<protocol>\w+):\/\/)?(?<host>\[[^\]]+\]|[\p{L}\p{N}_.-]*)(?::(?<port>\d+))?(?<path>\/.*)?$/u;
const BARE_IPV6 = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i;

function parseEntry(entry: string, protocol: string): BrokerAddress | string {
  // What stands before an @ may be a password.
  if (entry.includes('@')) return 'A broker address cannot hold a user name or password';
  const problem = (cause: string): string => `Broker "${entry.slice(0, 300)}" ${cause}`;
  if (entry.length > 2 * HOST_LENGTH_MAX) return problem('is too long');
  if (BARE_IPV6.test(entry)) return { host: entry, port: DEFAULT_PORT };
  const parts = ENTRY.exec(entry)?.groups;
  if (!parts || (parts.protocol === undefined && (parts.path ?? '/') !== '/'))
    return problem('is not host, host:port or protocol://host:port');
  if (parts.protocol !== undefined && parts.protocol.toLowerCase() !== protocol)
    return problem(`does not match \`security.protocol\`, which is ${protocol}`);
  const port = Number(parts.port ?? DEFAULT_PORT);
  if (port < 1 || port > 0xffff) return problem('has a port outside 1 to 65535');
  const host = (parts.host ?? '').replace(/^\[|\]$/g, '') || 'localhost';
  return host.length > HOST_LENGTH_MAX ? problem('is too long') : { host, port };
}

/** Each entry of a list separated by commas or spaces: its address, or what is wrong with it. */
export function parseBrokerList(list: string, protocol: string): (BrokerAddress | string)[] {
  return list
    .split(/[\s,]+/)
    .filter((entry) => entry !== '')
    .map((entry) => parseEntry(entry, protocol));
}
