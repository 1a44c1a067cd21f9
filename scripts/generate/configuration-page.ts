import { propertyReference } from '../../lib/conf/properties/reference';

/** docs/configuration.md. */
export function configurationPage(): string {
  return `<!-- Generated from the tables in lib/conf by \`npm run generate\`. Do not edit. -->

# Configuration

Properties have librdkafka 2.14's names, ranges and defaults, except that \`enable.idempotence\` is
\`auto\`. Each one takes effect, or is accepted with a warning from \`rd_kafka_new\` because it is
harmless here, or is refused with the reason. A security or durability setting is never ignored.

## Setting properties

\`rd_kafka_conf_set(conf, name, value, errstr)\` returns \`RD_KAFKA_CONF_OK\`, \`RD_KAFKA_CONF_INVALID\`
for a bad value or a refused property, or \`RD_KAFKA_CONF_UNKNOWN\`. Properties that conflict with
each other make \`rd_kafka_new\` fail.

- Values are always strings. Names are case-sensitive; choices and booleans are not.
- Integers are written as in C, so \`0x10\` is 16 and \`010\` is 8. \`12abc\` and \`1.5\` are refused.
- A topic property set on the global conf applies to each topic that is not given a conf of its own.
- Secrets are hidden when a conf is logged or turned into JSON. \`rd_kafka_conf_get\` and
  \`rd_kafka_conf_dump\` give them in clear.

## Properties files

\`rd_kafka_conf_load(conf, path, errstr)\` sets everything in a file or, if a line is bad, nothing,
and names that line.

\`\`\`properties
# Production cluster
bootstrap.servers = kafka-1:9092,kafka-2:9092
compression.type = zstd
\`\`\`

- The file is UTF-8, with or without a byte-order mark, with any line endings, and at most 1 MiB.
  Only a comment may have bytes that are not UTF-8. A setting that has such bytes, or U+FFFD, is refused.
- A line is \`name=value\` or \`name: value\`. Spaces around either and the name's letter case do not
  matter. If a name is repeated, the last value holds.
- A line that starts with \`#\`, \`!\` or \`;\` is a comment.
- Values are literal, with no escapes. A value is refused as ambiguous if it is in quotes or ends in a
  backslash. So is a value that is followed by a comment, unless it is a secret.
- A property of the Java client, such as \`sasl.jaas.config\`, gets a message that names ours.

${propertyReference()}`;
}
