import { basename } from 'node:path';
import { type Export, readExports } from './exports';

// Each section shows the exports of these files in lib/, in this order.
const SECTIONS: Record<string, string[]> = {
  Configuration: ['conf-handles', 'conf', 'access', 'conf-callbacks', 'topic-conf', 'callbacks'],
  Producers: ['handle', 'lifecycle', 'before-drain', 'identity'],
  Topics: ['topic-handle', 'topic', 'partitioners', 'pause'],
  Producing: [
    'produce',
    'produce-batch',
    'produce-async',
    'produce-batch-async',
    'abortable-send',
    'fields',
    'producev',
    'headers',
    'writable',
    'memory',
  ],
  'Polling and flushing': ['poll'],
  'The disk spool': ['spool', 'spool-stats'],
  'Delivery reports': ['message'],
  Transactions: ['transactions', 'group-metadata', 'topic-partition'],
  'TLS and SASL': ['conf-security', 'sasl'],
  'Cluster queries': ['metadata-types', 'metadata', 'offsets-for-times'],
  'Topic administration': ['admin-requests', 'topic-changes', 'admin-options', 'admin-results'],
  Events: ['queues', 'event-handle', 'events', 'background'],
  Logging: ['logging'],
  Interceptors: ['conf-interceptors', 'interceptors', 'interceptor-types'],
  'Worker threads': ['share'],
  'Mock cluster': ['mock-cluster', 'mock', 'mock-brokers', 'mock-requests', 'api-keys'],
  Arguments: ['cell', 'arguments'],
  Errors: ['errno', 'error', 'error-text', 'error-codes'],
};
const FACADES = ['kafka-python', 'kafkajs', 'openedge', 'samza', 'talos'].map(
  (name) => `lib/facades/${name}/index.ts`,
);

const stemOf = ({ file }: Export): string => basename(file, '.ts');

function entry({ name, declaration, comment }: Export): string {
  return `### \`${name}\`\n\n\`\`\`ts signature\n${declaration}\n\`\`\`\n\n${comment}\n`;
}

function row({ name, number, comment }: Export): string {
  return `| \`${name}\` | ${number} | ${comment.replaceAll('\n', ' ').replaceAll('|', '\\|')} |`;
}

function section(title: string, stems: string[], all: Export[]): string {
  const own = stems.flatMap((stem) =>
    all.filter((one) => stemOf(one) === stem).sort((a, b) => a.position - b.position),
  );
  const rows = own.filter(({ number }) => number !== undefined).map(row);
  const table = `### ${title}: constants\n\n| Name | Value | Meaning |\n|-|-|-|\n${rows.join('\n')}\n`;
  const entries = own.filter(({ number }) => number === undefined).map(entry);
  return [`## ${title}\n`, ...entries, ...(rows.length > 0 ? [table] : [])].join('\n');
}

/** docs/api.md. */
export function apiPage(): string {
  // The other entry points have a page of their own, and are read only to check their comments.
  const [all] = readExports(['lib/index.ts', 'lib/opentelemetry/index.ts', ...FACADES]);
  const placed = Object.values(SECTIONS).flat();
  const stray = all.find((one) => !placed.includes(stemOf(one)));
  if (stray) throw new Error(`Give ${stray.file} a section in scripts/generate/api-page.ts`);
  const links = Object.keys(SECTIONS).map(
    (title) => `- [${title}](#${title.toLowerCase().replaceAll(' ', '-')})`,
  );
  return `<!-- Generated from the doc comments in lib by \`npm run generate\`. Do not edit. -->

# API reference

Everything that \`rdkafka-shim\` exports. [porting.md](porting.md) says how C is spelled here, and
[configuration.md](configuration.md) lists the properties. Error codes are written without
\`RD_KAFKA_RESP_ERR_\`. A call sets errno only where its entry says so.

${links.join('\n')}

${Object.entries(SECTIONS)
  .map(([title, stems]) => section(title, stems, all))
  .join('\n')}`;
}
